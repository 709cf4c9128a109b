package dev.millrace.monitor;

import org.jspecify.annotations.Nullable;

/**
 * One point of a pool's history. Counts are those at its time; rates and percentiles cover the
 * interval that ends there.
 *
 * @param epochMillis when it was taken
 * @param threads the workers alive
 * @param activeThreads the workers that were running a task
 * @param queued the tasks in the queue; in a scheduler, the pending timers
 * @param completedPerSecond the tasks that ended on a worker, in whatever way
 * @param failedPerSecond the tasks that threw or timed out
 * @param rejectedPerSecond the tasks that were refused or dropped
 * @param waited the time in the queue of the tasks that started, or null if none did
 * @param ran the running time of the tasks that ended, or null if none did
 */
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

  /** Returns the same figures at another time. */
  Reading at(long otherEpochMillis) {
    return new Reading(
        otherEpochMillis,
        threads,
        activeThreads,
        queued,
        completedPerSecond,
        failedPerSecond,
        rejectedPerSecond,
        waited,
        ran);
  }
}
