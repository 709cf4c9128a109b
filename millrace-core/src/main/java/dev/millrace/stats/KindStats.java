package dev.millrace.stats;

import java.util.List;

/**
 * A snapshot of one <em>kind</em> of task: a group that a pool counts together. A task's kind is
 * its {@linkplain dev.millrace.Lane lane}, or the name that it {@linkplain dev.millrace.task.Named
 * gives itself} or gets from a framework, or else its class. A wrapper that hides the class, such
 * as the task of a {@code CompletableFuture}, is told apart by the place that submitted it.
 *
 * @param name the kind's name, such as {@code Orders.bill}; unique within a pool
 * @param isLane whether the kind is a lane
 * @param queued its tasks that wait
 * @param running its tasks that have a thread
 * @param completed its tasks that have ended on a worker. It never falls, and is exact or an
 *     estimate as {@link TaskTimes} describes.
 * @param failed those of them that failed
 * @param times how long its tasks have waited and run
 * @param heldBack whether the pool is keeping its tasks waiting, so that other kinds find a thread.
 *     A lane's own limits do not count.
 * @param submitter a recent stack of a thread that submitted one, innermost call first; empty if
 *     none has been sampled
 */
public record KindStats(
    String name,
    boolean isLane,
    int queued,
    int running,
    long completed,
    long failed,
    TaskTimes times,
    boolean heldBack,
    List<StackTraceElement> submitter) {
  /**
   * Creates a snapshot, as a test might. The class comment has the details of each value.
   *
   * @param name such as {@code Orders.bill}
   * @param isLane whether the kind is a lane
   * @param queued its tasks that wait
   * @param running its tasks that have a thread
   * @param completed its tasks that have ended on a worker
   * @param failed those of them that failed
   * @param times how long its tasks have waited and run
   * @param heldBack whether the pool is keeping its tasks waiting
   * @param submitter a submitter's stack, which is copied
   */
  public KindStats {
    submitter = List.copyOf(submitter);
  }
}
