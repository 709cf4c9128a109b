package dev.millrace.monitor.internal.alarm;

import dev.millrace.ManagedPool;
import dev.millrace.policy.Growth;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.stats.PoolStats;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * A pool's figures at one moment. It holds neither the pool nor a task.
 *
 * @param completed the tasks that have ended on a worker
 * @param reachableThreads the most threads that the pool can have with its settings
 * @param oldestQueued how long the oldest queued task has waited, or zero
 */
public record PoolSnapshot(
    PoolStats stats,
    long completed,
    int reachableThreads,
    Duration oldestQueued,
    boolean scheduler,
    boolean shutDown) {

  /** A limit this high counts as none: memory would run out first. */
  private static final int UNBOUNDED = 1 << 30;

  public static PoolSnapshot of(ManagedPool pool, PoolSettings settings) {
    PoolStats stats = pool.stats();
    boolean scheduler = pool instanceof ScheduledExecutorService;
    // A pool that grows when its queue is full never does if the queue has no bound, and a
    // scheduler from a constructor has no maximum because it never grows.
    boolean staysAtCore =
        scheduler
            ? stats.maxThreads() >= UNBOUNDED
            : stats.queueCapacity() >= UNBOUNDED
                && settings.get(Setting.GROWTH).orElse(Growth.QUEUE_FIRST) == Growth.QUEUE_FIRST;
    return new PoolSnapshot(
        stats,
        ((ThreadPoolExecutor) pool).getCompletedTaskCount(),
        Math.max(staysAtCore ? stats.coreThreads() : stats.maxThreads(), 1),
        pool.oldestQueuedAge(),
        scheduler,
        pool.isShutdown());
  }

  /** Returns whether the queue can fill up: it has a bound, and is no direct hand-off. */
  boolean queueCanFill() {
    return stats.queueCapacity() > 0 && stats.queueCapacity() < UNBOUNDED;
  }

  /** Returns whether a task is queued and due, and no worker is free. */
  boolean tasksWait() {
    boolean due = scheduler ? !oldestQueued.isZero() : stats.queued() > 0;
    return due && stats.activeThreads() >= stats.threads();
  }

  public Counts counts() {
    return new Counts(completed, stats.failed(), stats.rejected() + stats.dropped());
  }

  /** Counts of tasks by outcome, since the pool began or within an interval. */
  public record Counts(long completed, long failed, long rejected) {
    public static final Counts NONE = new Counts(0, 0, 0);

    public Counts since(Counts earlier) {
      return new Counts(
          completed - earlier.completed, failed - earlier.failed, rejected - earlier.rejected);
    }
  }
}
