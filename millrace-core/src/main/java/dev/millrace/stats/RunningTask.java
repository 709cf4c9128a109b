package dev.millrace.stats;

import java.time.Duration;
import java.util.List;

/**
 * A task that a worker is running.
 *
 * @param id tells this run from every other in its pool, for {@code interruptTask}
 * @param task as in {@link TaskFailure#task}. Its {@code toString} is the user's code, and may
 *     block on a lock that the task holds.
 * @param thread the name of the worker's thread
 * @param age how long it has been running; up to 50 ms too low
 * @param stack where it is, innermost call first; empty unless asked for
 */
public record RunningTask(
    String id, Object task, String thread, Duration age, List<StackTraceElement> stack) {
  /**
   * Creates a snapshot, as a test might.
   *
   * @param id identifies this run in its pool
   * @param task what was submitted
   * @param thread the name of the worker's thread
   * @param age how long it has been running
   * @param stack where it is; the list is copied
   */
  public RunningTask {
    stack = List.copyOf(stack);
  }
}
