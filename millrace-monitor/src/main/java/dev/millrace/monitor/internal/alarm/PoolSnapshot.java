package dev.millrace.monitor.internal.alarm;

import dev.millrace.ManagedPool;
import dev.millrace.policy.Growth;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * A pool's figures at one moment. It holds neither the pool nor a task.
 *
 * @param completed the tasks that have ended on a worker
 * @param reachableThreads the most threads that the pool can have with its settings
 * @param oldestQueued how long the oldest queued task has waited, or zero
 * @param queuedInLanes the queued tasks that are in a lane
 * @param heldBack the kinds, lanes among them, that are held back and have tasks queued, those with
 *     most first
 * @param canAddThread whether the pool would start a thread for a task that finds none idle
 */
public record PoolSnapshot(
    PoolStats stats,
    long completed,
    int reachableThreads,
    Duration oldestQueued,
    int queuedInLanes,
    List<KindStats> heldBack,
    boolean canAddThread,
    boolean scheduler,
    boolean shutDown) {

  /** A limit this high counts as none: memory would run out first. */
  private static final int UNBOUNDED = 1 << 30;

  public static PoolSnapshot of(ManagedPool pool, PoolSettings settings) {
    PoolStats stats = pool.stats();
    // Read after the total, so that a task that has just joined a lane is not taken for a plain
    // one.
    int queuedInLanes = pool.lanes().stream().mapToInt(LaneStats::queued).sum();
    // kinds() scans the queue, so it is called only if a kind can be held back.
    boolean mayHoldBack = stats.queued() > 0 && settings.get(Setting.AUTO_SIZE).orElse(false);
    boolean queueFirst =
        settings.get(Setting.GROWTH).orElse(Growth.QUEUE_FIRST) == Growth.QUEUE_FIRST;
    int threadsOnDemand =
        queueFirst && stats.queueCapacity() > 0 ? stats.coreThreads() : stats.maxThreads();
    boolean scheduler = pool instanceof ScheduledExecutorService;
    // A pool that grows when its queue is full never does if the queue has no bound, and a
    // scheduler from a constructor has no maximum because it never grows.
    boolean staysAtCore =
        scheduler
            ? stats.maxThreads() >= UNBOUNDED
            : stats.queueCapacity() >= UNBOUNDED && queueFirst;
    return new PoolSnapshot(
        stats,
        ((ThreadPoolExecutor) pool).getCompletedTaskCount(),
        Math.max(staysAtCore ? stats.coreThreads() : stats.maxThreads(), 1),
        pool.oldestQueuedAge(),
        queuedInLanes,
        mayHoldBack ? Kinds.queued(pool).stream().filter(KindStats::heldBack).toList() : List.of(),
        stats.threads() < Math.max(threadsOnDemand, 1),
        scheduler,
        pool.isShutdown());
  }

  /** Returns whether the queue can fill up: it has a bound, and is no direct hand-off. */
  boolean queueCanFill() {
    return stats.queueCapacity() > 0 && stats.queueCapacity() < UNBOUNDED;
  }

  /** Returns whether a queued task may be waiting for its lane's or kind's limit. */
  boolean limitsMayDelayTasks() {
    return queuedInLanes > 0 || !heldBack.isEmpty();
  }

  /**
   * Returns whether a task is queued and due, and no worker is free. A lane's task counts only if
   * the pool could not start a thread either: otherwise it is waiting for the lane's limits.
   */
  boolean tasksWait() {
    boolean due =
        scheduler ? !oldestQueued.isZero() : stats.queued() > (canAddThread ? queuedInLanes : 0);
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
