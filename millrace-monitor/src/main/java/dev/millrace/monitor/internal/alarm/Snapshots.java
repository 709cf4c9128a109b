package dev.millrace.monitor.internal.alarm;

import dev.millrace.ManagedPool;
import dev.millrace.WatchedPool;
import dev.millrace.monitor.internal.alarm.PoolSnapshot.Counts;
import dev.millrace.policy.Growth;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.WatchedStats;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Reads each type of pool into a {@link PoolSnapshot}. */
final class Snapshots {
  /** A limit this high counts as none: memory would run out first. */
  private static final int UNBOUNDED = 1 << 30;

  private Snapshots() {}

  static PoolSnapshot ofOwn(ManagedPool pool, PoolSettings settings) {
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
    long completed = ((ThreadPoolExecutor) pool).getCompletedTaskCount();
    Duration oldestQueued = pool.oldestQueuedAge();
    List<KindStats> heldBack =
        mayHoldBack ? Kinds.queued(pool).stream().filter(KindStats::heldBack).toList() : List.of();
    // While the pool could start a thread, a lane's task is waiting for the lane's limits.
    boolean canAddThread = stats.threads() < Math.max(threadsOnDemand, 1);
    return new PoolSnapshot(
        stats,
        stats.threads(),
        stats.activeThreads(),
        stats.queued(),
        stats.queueCapacity() < UNBOUNDED ? stats.queueCapacity() : null,
        Math.max(staysAtCore ? stats.coreThreads() : stats.maxThreads(), 1),
        new Counts(completed, stats.failed(), stats.rejected() + stats.dropped()),
        oldestQueued,
        scheduler ? !oldestQueued.isZero() : stats.queued() > (canAddThread ? queuedInLanes : 0),
        queuedInLanes > 0 || !heldBack.isEmpty(),
        heldBack,
        scheduler,
        pool.isShutdown());
  }

  static PoolSnapshot ofWatched(WatchedPool pool) {
    WatchedStats stats = pool.stats();
    boolean scheduler = stats.type() == WatchedStats.Type.SCHEDULER;
    Integer queued = orNull(stats.queued());
    Duration overdue = stats.overdue().orElse(null);
    Boolean due = null;
    if (scheduler) {
      due = overdue == null ? null : !overdue.isZero();
    } else if (queued != null) {
      due = queued > 0;
    }
    return new PoolSnapshot(
        stats,
        orNull(stats.threads()),
        orNull(stats.activeThreads()),
        queued,
        orNull(stats.queueCapacity()),
        orNull(stats.threadLimit()),
        new Counts(
            stats.completed().isPresent() ? stats.completed().getAsLong() : null, null, null),
        overdue,
        due,
        false,
        List.of(),
        scheduler,
        stats.shutdown().orElse(null));
  }

  private static @Nullable Integer orNull(OptionalInt figure) {
    return figure.isPresent() ? figure.getAsInt() : null;
  }
}
