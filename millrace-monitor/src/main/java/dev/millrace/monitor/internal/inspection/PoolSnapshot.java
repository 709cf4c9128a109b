package dev.millrace.monitor.internal.inspection;

import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.support.ReadGuard;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.PoolSettings;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pool's figures at one moment. One that the pool cannot give is null. A snapshot holds neither
 * the pool nor a task.
 *
 * @param stats the {@code PoolStats} or {@code WatchedStats} that most figures come from
 * @param inspected whether the pool has an {@linkplain Inspectors inspector}
 * @param queueCapacity null also if the queue has no bound
 * @param reachableThreads the most threads that the pool can have with its settings
 * @param oldestQueued how long the oldest queued task has waited, or zero
 * @param tasksDue whether a queued task waits for nothing but a thread
 * @param oldestRun the task that has been running longest, with an age of zero if there is none
 * @param queuedInLanes whether a queued task may be waiting for its lane's limit
 * @param mayHoldBack whether the pool may be holding back a kind, which only a scan can tell
 */
public record PoolSnapshot(
    Record stats,
    boolean inspected,
    @Nullable Integer threads,
    @Nullable Integer activeThreads,
    @Nullable Integer queued,
    @Nullable Integer queueCapacity,
    @Nullable Integer reachableThreads,
    Counts counts,
    @Nullable Duration oldestQueued,
    @Nullable Boolean tasksDue,
    @Nullable OldestRun oldestRun,
    boolean queuedInLanes,
    boolean mayHoldBack,
    boolean scheduler,
    @Nullable Boolean shutDown) {

  public static PoolSnapshot of(RegisteredPool pool, PoolSettings settings, ReadGuard guard) {
    return Snapshots.of(pool, settings, guard);
  }

  /** Returns whether it has all that the alarm needs. */
  public boolean measures(AlarmKind kind) {
    return switch (kind) {
      case QUEUE_FULL -> queued != null;
      case THREADS_BUSY -> threads != null && activeThreads != null && reachableThreads != null;
      case STALLED ->
          threads != null && activeThreads != null && tasksDue != null && counts.completed != null;
      case REJECTIONS -> counts.rejected != null;
      case FAILURES -> counts.failed != null;
      case STUCK_TASK, SLOW_RUN -> oldestRun != null;
      case SLOW_WAIT -> inspected && oldestQueued != null;
      case HELD_BACK -> inspected;
      case SETTINGS_CHANGED, SETTINGS_REFUSED -> true;
    };
  }

  /** Returns the alarms that these figures can neither raise nor rule out. */
  public List<AlarmKind> unmeasured() {
    return Arrays.stream(AlarmKind.values()).filter(kind -> !measures(kind)).toList();
  }

  /** Counts of tasks by outcome, since the pool began or within an interval. */
  public record Counts(@Nullable Long completed, @Nullable Long failed, @Nullable Long rejected) {
    public static final Counts NONE = new Counts(0L, 0L, 0L);

    public Counts since(Counts earlier) {
      return new Counts(
          minus(completed, earlier.completed),
          minus(failed, earlier.failed),
          minus(rejected, earlier.rejected));
    }

    /** A JDK pool's count is approximate, and a subclass's could fall. */
    private static @Nullable Long minus(@Nullable Long count, @Nullable Long earlier) {
      return count == null || earlier == null ? null : Math.max(count - earlier, 0);
    }
  }
}
