package dev.millrace.monitor.internal.alarm;

import dev.millrace.ManagedPool;
import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.PoolStats;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pool's figures at one moment. One that the pool cannot give is null, which only happens if it
 * is a watched one. A snapshot holds neither the pool nor a task.
 *
 * @param stats the {@code PoolStats} or {@code WatchedStats} that most figures come from
 * @param queueCapacity null also if the queue has no bound
 * @param reachableThreads the most threads that the pool can have with its settings
 * @param oldestQueued how long the oldest queued task has waited, or zero
 * @param tasksDue whether a queued task waits for nothing but a thread
 * @param limitsMayDelayTasks whether a queued task may be waiting for its lane's or kind's limit
 * @param heldBack the kinds, lanes among them, that are held back and have tasks queued, those with
 *     most first
 */
public record PoolSnapshot(
    Record stats,
    @Nullable Integer threads,
    @Nullable Integer activeThreads,
    @Nullable Integer queued,
    @Nullable Integer queueCapacity,
    @Nullable Integer reachableThreads,
    Counts counts,
    @Nullable Duration oldestQueued,
    @Nullable Boolean tasksDue,
    boolean limitsMayDelayTasks,
    List<KindStats> heldBack,
    boolean scheduler,
    @Nullable Boolean shutDown) {

  public static PoolSnapshot of(RegisteredPool pool, PoolSettings settings) {
    return pool instanceof ManagedPool own
        ? Snapshots.ofOwn(own, settings)
        : Snapshots.ofWatched((WatchedPool) pool);
  }

  /** Returns whether it has all that the alarm needs. */
  boolean measures(AlarmKind kind) {
    return switch (kind) {
      case QUEUE_FULL -> queued != null;
      case THREADS_BUSY -> threads != null && activeThreads != null && reachableThreads != null;
      case STALLED ->
          threads != null && activeThreads != null && tasksDue != null && counts.completed != null;
      case REJECTIONS -> counts.rejected != null;
      case FAILURES -> counts.failed != null;
      case STUCK_TASK, HELD_BACK, SLOW_RUN, SLOW_WAIT -> stats instanceof PoolStats;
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
    public static final Counts UNKNOWN = new Counts(null, null, null);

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
