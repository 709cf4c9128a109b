package dev.millrace.engine;

import dev.millrace.internal.sizing.Decision;
import dev.millrace.internal.sizing.Window;
import dev.millrace.stats.SizingDecision;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A pool's last sizing decisions. The listener hears of them in order and one at a time; if it
 * falls behind by more than are kept, it misses the oldest. The monitor guards all fields.
 */
final class DecisionLog {
  private static final int KEPT = 64;

  /** If no task has ended for this long, that says more than that the maximum is reached. */
  private static final double STALL_SECONDS = 3;

  /** Put into words only when somebody asks, which keeps that work out of a pool's start. */
  record Entry(Instant time, Decision decision, int cpus, int max) {
    Advisor.Verdict verdict() {
      return new Advisor(decision.evidence(), cpus).explain(decision, max);
    }

    /** Returns whether it still explains the pool better than watching alone would. */
    boolean stillStands(Sampler seen, Sizes sizes) {
      Window recent = seen.recent();
      boolean backlogged = seen.wasBacklogged();
      boolean stalled = recent.completed() == 0 && recent.seconds() >= STALL_SECONDS;
      boolean fits =
          switch (decision.cause()) {
            case REST -> seen.wasIdle();
            case CALM -> !backlogged && recent.isBacklogged();
            case BACKLOG -> backlogged;
            case MAXIMUM -> backlogged && !stalled;
            case CPUS, OVERLOAD, SEARCH -> backlogged || recent.isBacklogged();
          };
      return fits && max == sizes.max() && decision.to() >= sizes.core();
    }

    SizingDecision published(String pool) {
      Advisor.Verdict verdict = verdict();
      return new SizingDecision(
          pool,
          time,
          decision.from(),
          decision.to(),
          verdict.reason(),
          new Advisor(decision.evidence(), cpus).evidence(),
          verdict.explanation());
    }
  }

  private final Engine engine;
  private final Deque<Entry> entries = new ArrayDeque<>(0);
  private final Deque<Entry> unheard = new ArrayDeque<>(0);
  private @Nullable Consumer<? super SizingDecision> listener;
  private boolean telling;

  DecisionLog(Engine engine, @Nullable Consumer<? super SizingDecision> listener) {
    this.engine = engine;
    this.listener = listener;
  }

  synchronized void add(Entry entry) {
    append(entries, entry);
    if (listener != null) {
      append(unheard, entry);
      if (!telling) {
        engine.reports.postAlways(this::tell);
        telling = true;
      }
    }
  }

  synchronized List<Entry> entries() {
    return List.copyOf(entries);
  }

  /** Lets go of the listener, which may hold the pool. */
  synchronized void close() {
    listener = null;
  }

  private static void append(Deque<Entry> list, Entry entry) {
    if (list.size() == KEPT) {
      list.removeFirst();
    }
    list.addLast(entry);
  }

  private void tell() {
    while (true) {
      Entry next;
      Consumer<? super SizingDecision> hearer;
      synchronized (this) {
        next = unheard.poll();
        hearer = listener;
        if (next == null || hearer == null) {
          telling = false;
          return;
        }
      }
      try {
        hearer.accept(next.published(engine.name));
      } catch (Throwable fromListener) {
        engine.failures.escaped("The onSizing listener", fromListener);
      }
    }
  }
}
