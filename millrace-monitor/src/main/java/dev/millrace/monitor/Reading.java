package dev.millrace.monitor;

import static java.util.Objects.requireNonNull;

import dev.millrace.monitor.internal.sampling.StoredReading;
import org.jspecify.annotations.Nullable;

/**
 * One point of a pool's history. Counts are those at its time; rates and percentiles cover the
 * interval that ends there.
 *
 * @param epochMillis when it was taken, in milliseconds since 1970
 * @param threads the workers alive
 * @param activeThreads the workers that were running a task
 * @param queued the tasks in the queue; in a scheduler, the pending timers
 * @param completedPerSecond the tasks that ended on a worker, in whatever way
 * @param failedPerSecond the tasks that threw or timed out
 * @param rejectedPerSecond the tasks that were refused or dropped
 * @param waited the time in the queue of the tasks that started, or null if none did
 * @param ran the running time of the tasks that ended, or null if none did
 */
@SuppressWarnings("exports") // JSpecify is needed only to compile this module.
public record Reading(
    long epochMillis,
    int threads,
    int activeThreads,
    int queued,
    float completedPerSecond,
    float failedPerSecond,
    float rejectedPerSecond,
    @Nullable Percentiles waited,
    @Nullable Percentiles ran) {

  /** Takes a reading of one of Millrace's own pools, which has every count. */
  static Reading of(StoredReading stored) {
    return new Reading(
        stored.epochMillis(),
        requireNonNull(stored.threads()),
        requireNonNull(stored.activeThreads()),
        requireNonNull(stored.queued()),
        requireNonNull(stored.completedPerSecond()),
        requireNonNull(stored.failedPerSecond()),
        requireNonNull(stored.rejectedPerSecond()),
        percentiles(stored.waited()),
        percentiles(stored.ran()));
  }

  private static @Nullable Percentiles percentiles(StoredReading.@Nullable Times times) {
    return times == null
        ? null
        : new Percentiles(times.p50Nanos(), times.p90Nanos(), times.p99Nanos(), times.maxNanos());
  }
}
