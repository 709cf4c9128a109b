package dev.millrace.monitor;

import dev.millrace.spi.PoolProbe;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.SizingAdvice.Evidence;
import dev.millrace.stats.SizingAdvice.Reason;
import dev.millrace.stats.SizingAdvice.Work;
import dev.millrace.stats.TaskTimes;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A probe whose figures a test sets. */
class FakeProbe implements PoolProbe {
  final AtomicInteger scans = new AtomicInteger();

  volatile List<KindStats> kinds = List.of();
  volatile List<RunningTask> running = List.of();
  volatile Duration oldestQueued = Duration.ZERO;
  volatile long failed;
  volatile long rejected;
  volatile boolean broken;
  volatile PoolObserver observer;

  /** Returns a kind that has run no task to its end. */
  static KindStats kind(String name, int running, int queued) {
    return kind(name, running, queued, 0, 0, Duration.ZERO);
  }

  /** Returns a kind whose tasks have each waited for a millisecond. */
  static KindStats kind(
      String name, int running, int queued, long completed, long failed, Duration ran) {
    TaskTimes times = new TaskTimes(completed, Duration.ofMillis(completed), completed, ran);
    return new KindStats(name, false, queued, running, completed, failed, times, false, List.of());
  }

  void show(KindStats... all) {
    kinds = List.of(all);
  }

  private <T> T unlessBroken(T figure) {
    if (broken) {
      throw new NoClassDefFoundError("a broken probe");
    }
    return figure;
  }

  @Override
  public List<KindStats> kinds() {
    scans.incrementAndGet();
    return unlessBroken(kinds);
  }

  @Override
  public Duration oldestQueuedAge() {
    return unlessBroken(oldestQueued);
  }

  @Override
  public List<RunningTask> runningTasks(boolean withStacks) {
    return unlessBroken(running);
  }

  @Override
  public long failed() {
    return unlessBroken(failed);
  }

  @Override
  public long rejected() {
    return unlessBroken(rejected);
  }

  @Override
  public void reportTo(PoolObserver observer) {
    this.observer = observer;
  }

  @Override
  public TaskTimes times() {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean interruptTask(String runId) {
    throw new UnsupportedOperationException();
  }

  @Override
  public SizingAdvice sizingAdvice() {
    Evidence none = new Evidence(Duration.ZERO, 0, 0, Duration.ZERO, 0, 0, 0);
    return unlessBroken(
        new SizingAdvice(
            "library",
            false,
            2,
            2,
            Reason.INCONCLUSIVE,
            Work.UNKNOWN,
            none,
            "Too few tasks.",
            List.of()));
  }
}
