package dev.millrace.stats;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * A snapshot of a {@linkplain dev.millrace.WatchedPool watched JDK pool}. A value is absent if that
 * type of pool does not have it, if its getter throws or does not return in time, or if the pool is
 * no longer watched.
 *
 * @param pool the pool's name
 * @param type the JDK class that it is or extends
 * @param threads the workers alive
 * @param activeThreads the workers that are running a task
 * @param largestThreads the most workers that were alive at once; not for a fork-join pool
 * @param coreThreads the core size; not for a fork-join pool
 * @param maxThreads the maximum size; only for {@link Type#THREAD_POOL}
 * @param threadLimit how many workers it has under full load. That is the maximum size; in a
 *     scheduler or behind one of the JDK's unbounded queues the core size, but at least 1; and in a
 *     fork-join pool the parallelism, which it exceeds while tasks block.
 * @param queued the tasks in the queue; in a scheduler, the pending timers
 * @param queueCapacity the queue's bound, which is 0 for a direct hand-off; absent if it has none
 * @param completed the tasks that have run, whether or not they threw; not for a fork-join pool
 * @param overdue how late a scheduler's first timer that is not cancelled is, or zero if none is
 *     due
 * @param shutdown whether it has been shut down
 */
public record WatchedStats(
    String pool,
    Type type,
    OptionalInt threads,
    OptionalInt activeThreads,
    OptionalInt largestThreads,
    OptionalInt coreThreads,
    OptionalInt maxThreads,
    OptionalInt threadLimit,
    OptionalInt queued,
    OptionalInt queueCapacity,
    OptionalLong completed,
    Optional<Duration> overdue,
    Optional<Boolean> shutdown) {

  /** The types of pool that can be watched. */
  public enum Type {
    /** A {@code ThreadPoolExecutor} that is not a scheduler. */
    THREAD_POOL,

    /** A {@code ScheduledThreadPoolExecutor}. */
    SCHEDULER,

    /** A {@code ForkJoinPool}. */
    FORK_JOIN
  }
}
