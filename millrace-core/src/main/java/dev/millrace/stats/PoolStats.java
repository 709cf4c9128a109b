package dev.millrace.stats;

/**
 * A snapshot of a pool's sizes and counters.
 *
 * <p>Every task that is offered to the pool ends in exactly one of the nine outcomes from {@code
 * succeeded} to {@code removed}; each run of a periodic task counts as a task. No count ever falls.
 * The counts are read without stopping the pool, so a task in transit can be missing from all of
 * them for an instant; at rest they are exact.
 *
 * @param pool the pool's name
 * @param threads the workers alive
 * @param activeThreads the workers that are running a task
 * @param largestThreads the most workers that were alive at once
 * @param coreThreads the core size
 * @param maxThreads the maximum size
 * @param queued the tasks in the queue; in a scheduler, the pending timers
 * @param queueCapacity the queue's bound, or {@code Integer.MAX_VALUE} if it has none
 * @param succeeded ran on a worker and returned. That includes a task of {@code
 *     CompletableFuture.runAsync} or {@code supplyAsync} that threw, which the pool sees only under
 *     Millrace's agent.
 * @param failed threw, even if a framework caught that, or timed out in the queue or while running
 * @param cancelled was cancelled while queued or running
 * @param rejected was refused with an exception, or turned away by a framework once it had started
 * @param ranInCaller was run by its submitter under a caller-runs policy
 * @param dropped was dropped by a discard policy, or by the JDK's caller-runs after shutdown
 * @param handedOff was given to a fallback executor or to a custom rejection handler that did not
 *     put it back
 * @param returned was returned by {@code shutdownNow}
 * @param removed was taken out by {@code remove(task)}
 * @param queueTimeouts futures that waited past their deadline and were not run
 * @param runTimeouts tasks that ran past their deadline
 * @param ranLate other tasks that waited past the queue time-out, and ran all the same
 * @param missedRuns runs that {@code repeat} skipped
 */
public record PoolStats(
    String pool,
    int threads,
    int activeThreads,
    int largestThreads,
    int coreThreads,
    int maxThreads,
    int queued,
    int queueCapacity,
    long succeeded,
    long failed,
    long cancelled,
    long rejected,
    long ranInCaller,
    long dropped,
    long handedOff,
    long returned,
    long removed,
    long queueTimeouts,
    long runTimeouts,
    long ranLate,
    long missedRuns) {

  /** {@return the sum of the nine outcomes: at rest, the number of tasks ever offered} */
  public long total() {
    return succeeded
        + failed
        + cancelled
        + rejected
        + ranInCaller
        + dropped
        + handedOff
        + returned
        + removed;
  }
}
