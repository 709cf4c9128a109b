package dev.millrace.monitor.internal.inspection;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.ManagedPool;
import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.monitor.internal.inspection.PoolSnapshot.Counts;
import dev.millrace.monitor.internal.support.ReadGuard;
import dev.millrace.policy.Growth;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.spi.ManagedProbe;
import dev.millrace.spi.PoolProbe;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.WatchedStats;
import dev.millrace.task.TaskInspector;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Reads each type of pool into a {@link PoolSnapshot}. */
final class Snapshots {
  /** A limit this high counts as none: memory would run out first. */
  private static final int UNBOUNDED = 1 << 30;

  private Snapshots() {}

  static PoolSnapshot of(RegisteredPool pool, PoolSettings settings, ReadGuard guard) {
    if (pool instanceof ManagedPool own) {
      long completed = ((ThreadPoolExecutor) own).getCompletedTaskCount();
      boolean scheduler = own instanceof ScheduledExecutorService;
      return ofMillrace(own, own.stats(), settings, completed, scheduler, own.isShutdown(), guard);
    }
    WatchedPool watched = (WatchedPool) pool;
    WatchedStats stats = watched.stats();
    PoolProbe probe = watched.probe().orElse(null);
    PoolStats managed = probe instanceof ManagedProbe copy ? guard.read(copy::stats) : null;
    return managed == null
        ? ofJdk(stats, probe, guard)
        : ofMillrace(
            pool,
            managed,
            settings,
            orNull(stats.completed()),
            stats.type() == WatchedStats.Type.SCHEDULER,
            stats.shutdown().orElse(null),
            guard);
  }

  /** Reads a pool of Millrace's: one of our own, or one of a copy in another class loader. */
  private static PoolSnapshot ofMillrace(
      RegisteredPool pool,
      PoolStats stats,
      PoolSettings settings,
      @Nullable Long completed,
      boolean scheduler,
      @Nullable Boolean shutDown,
      ReadGuard guard) {
    TaskInspector inspector = Inspectors.of(pool).orElseThrow();
    // Read after the total, so that a task that has just joined a lane is not taken for a plain
    // one.
    List<LaneStats> lanes = requireNonNullElse(guard.read(() -> Inspectors.lanes(pool)), List.of());
    int queuedInLanes = lanes.stream().mapToInt(LaneStats::queued).sum();
    boolean mayHoldBack = stats.queued() > 0 && settings.get(Setting.AUTO_SIZE).orElse(false);
    boolean queueFirst =
        settings.get(Setting.GROWTH).orElse(Growth.QUEUE_FIRST) == Growth.QUEUE_FIRST;
    int threadsOnDemand =
        queueFirst && stats.queueCapacity() > 0 ? stats.coreThreads() : stats.maxThreads();
    // A pool that grows when its queue is full never does if the queue has no bound, and a
    // scheduler from a constructor has no maximum because it never grows.
    boolean staysAtCore =
        scheduler
            ? stats.maxThreads() >= UNBOUNDED
            : stats.queueCapacity() >= UNBOUNDED && queueFirst;
    Duration oldestQueued = guard.read(inspector::oldestQueuedAge);
    // While the pool could start a thread, a lane's task is waiting for the lane's limits.
    boolean canAddThread = stats.threads() < Math.max(threadsOnDemand, 1);
    int plainQueued = stats.queued() - (canAddThread ? queuedInLanes : 0);
    return new PoolSnapshot(
        stats,
        true,
        stats.threads(),
        stats.activeThreads(),
        stats.queued(),
        stats.queueCapacity() < UNBOUNDED ? stats.queueCapacity() : null,
        Math.max(staysAtCore ? stats.coreThreads() : stats.maxThreads(), 1),
        new Counts(completed, stats.failed(), stats.rejected() + stats.dropped()),
        oldestQueued,
        tasksDue(scheduler, oldestQueued, plainQueued),
        oldestRun(inspector, guard),
        queuedInLanes > 0,
        mayHoldBack,
        scheduler,
        shutDown);
  }

  private static PoolSnapshot ofJdk(
      WatchedStats stats, @Nullable PoolProbe probe, ReadGuard guard) {
    boolean scheduler = stats.type() == WatchedStats.Type.SCHEDULER;
    Integer queued = orNull(stats.queued());
    Duration oldestQueued = stats.overdue().orElse(null);
    Counts counts = new Counts(orNull(stats.completed()), null, null);
    if (probe != null) {
      oldestQueued = oldestQueued != null ? oldestQueued : guard.read(probe::oldestQueuedAge);
      counts =
          new Counts(counts.completed(), guard.read(probe::failed), guard.read(probe::rejected));
    }
    return new PoolSnapshot(
        stats,
        probe != null,
        orNull(stats.threads()),
        orNull(stats.activeThreads()),
        queued,
        orNull(stats.queueCapacity()),
        orNull(stats.threadLimit()),
        counts,
        oldestQueued,
        tasksDue(scheduler, oldestQueued, queued),
        probe == null ? null : oldestRun(probe, guard),
        false,
        false,
        scheduler,
        stats.shutdown().orElse(null));
  }

  private static @Nullable Boolean tasksDue(
      boolean scheduler, @Nullable Duration oldestQueued, @Nullable Integer queued) {
    if (scheduler) {
      return oldestQueued == null ? null : !oldestQueued.isZero();
    }
    return queued == null ? null : queued > 0;
  }

  private static @Nullable OldestRun oldestRun(TaskInspector inspector, ReadGuard guard) {
    return guard.read(() -> OldestRun.of(inspector.runningTasks(false)));
  }

  private static @Nullable Long orNull(OptionalLong figure) {
    return figure.isPresent() ? figure.getAsLong() : null;
  }

  private static @Nullable Integer orNull(OptionalInt figure) {
    return figure.isPresent() ? figure.getAsInt() : null;
  }
}
