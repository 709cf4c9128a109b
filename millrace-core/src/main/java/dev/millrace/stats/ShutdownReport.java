package dev.millrace.stats;

import java.util.List;

/**
 * What became of a pool's tasks in {@code shutdownGracefully}.
 *
 * @param terminated whether the pool had terminated when the call returned
 * @param finished how many tasks ended on a worker during the call, in whatever way
 * @param neverStarted the tasks that were taken out of the queue, oldest first
 * @param stillRunning the tasks that were interrupted and had not ended when the call returned
 */
public record ShutdownReport(
    boolean terminated, long finished, List<Runnable> neverStarted, List<Runnable> stillRunning) {
  /**
   * Creates a report with copies of the lists.
   *
   * @param terminated whether the pool had terminated
   * @param finished how many tasks ended during the shutdown
   * @param neverStarted the tasks that were taken out of the queue
   * @param stillRunning the tasks that had not ended
   */
  public ShutdownReport {
    neverStarted = List.copyOf(neverStarted);
    stillRunning = List.copyOf(stillRunning);
  }
}
