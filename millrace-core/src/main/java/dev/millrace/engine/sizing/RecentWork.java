package dev.millrace.engine.sizing;

import dev.millrace.engine.sizing.Advisor.Verdict;
import dev.millrace.internal.sizing.Window;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.SizingDecision;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The last few seconds in which a pool had work, and the advice from them. Not thread-safe. */
public final class RecentWork {
  /** One sample records the types of at most this many tasks. */
  public static final int MAX_TYPED = 32;

  private static final double PERIOD_SECONDS = 0.5;
  private static final int PERIODS = 8;

  private final TaskTypes types = new TaskTypes();
  private final Deque<Window> periods = new ArrayDeque<>(PERIODS);
  private Window period = Window.empty();

  /** Returns whether so much more time ends a period, whose CPU time must then be read. */
  public boolean endsPeriod(double seconds) {
    return period.seconds() + seconds >= PERIOD_SECONDS;
  }

  public void add(Window interval) {
    period = period.plus(interval);
    if (endsPeriod(0)) {
      if (periods.size() == PERIODS) {
        periods.removeFirst();
      }
      periods.addLast(period);
      period = Window.empty();
    }
  }

  /** Notes that a user's task was seen running. */
  public void sawTask(Object task, boolean computing) {
    types.record(task, computing);
  }

  Window sum() {
    return periods.stream().reduce(Window.empty(), Window::plus);
  }

  /** Returns the advice for a pool that does not size itself, and has reached the given size. */
  public SizingAdvice advice(String pool, int limit, int size, int cpus) {
    return advice(pool, false, limit, size, cpus, null, List.of());
  }

  /** Returns the advice: the verdict of a decision that still stands, or else what is observed. */
  SizingAdvice advice(
      String pool,
      boolean selfSizing,
      int limit,
      int size,
      int cpus,
      @Nullable Verdict standing,
      List<SizingDecision> decisions) {
    Advisor advisor = new Advisor(sum(), cpus);
    Verdict verdict = advisor.orSplit(standing != null ? standing : advisor.observe(size), types);
    return new SizingAdvice(
        pool,
        selfSizing,
        limit,
        verdict.threads(),
        verdict.reason(),
        advisor.work(),
        advisor.evidence(),
        verdict.explanation(),
        decisions);
  }
}
