package dev.millrace.stats;

/**
 * A snapshot of one {@linkplain dev.millrace.Lane lane}, with all its keys. The outcomes are those
 * of {@link PoolStats}, which counts the same tasks again.
 *
 * @param lane the lane's name
 * @param running the tasks that have started and not ended
 * @param queued the tasks that wait
 * @param keys the keys that have a task running or waiting
 * @param succeeded ran on a worker and returned
 * @param failed threw, or timed out in the queue or while running
 * @param cancelled was cancelled while queued or running
 * @param rejected was refused with an exception
 * @param ranInCaller was run by its submitter under a caller-runs policy
 * @param dropped was dropped by a discard policy
 * @param handedOff was given to a fallback executor or to a custom rejection handler
 * @param returned was returned by the lane's or the pool's {@code shutdownNow}
 * @param removed was taken out by the pool's {@code remove(task)}, or through its queue
 */
public record LaneStats(
    String lane,
    int running,
    int queued,
    int keys,
    long succeeded,
    long failed,
    long cancelled,
    long rejected,
    long ranInCaller,
    long dropped,
    long handedOff,
    long returned,
    long removed) {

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
