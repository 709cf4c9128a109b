package dev.millrace.task;

import dev.millrace.stats.KindStats;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.TaskTimes;
import java.time.Duration;
import java.util.List;

/**
 * What a pool knows of its tasks. Every Millrace pool implements it, and every method is
 * thread-safe.
 *
 * <pre>{@code
 * void interruptStuckTasks(TaskInspector pool) {
 *   for (RunningTask task : pool.runningTasks(false)) {
 *     if (task.age().toMinutes() >= 5) {
 *       pool.interruptTask(task.id());
 *     }
 *   }
 * }
 * }</pre>
 */
public interface TaskInspector {
  /**
   * {@return the statistics of each {@linkplain KindStats kind of task}, with the kind that has
   * most tasks queued or running first} It looks at every queued task, so call it once a second and
   * not for each task. There are at most 128 kinds besides the lanes; the rest count as one, named
   * {@code (other)}.
   */
  List<KindStats> kinds();

  /** {@return how long the tasks have waited and run} */
  TaskTimes times();

  /**
   * {@return how long the oldest queued task has waited, or zero if none waits} In a scheduler,
   * that is how overdue the first timer is. For tasks that came at a high rate it is good to about
   * a tenth of a second. A queue of the user's is taken to be first in, first out.
   */
  Duration oldestQueuedAge();

  /**
   * Lists the tasks that are running.
   *
   * @param withStacks whether to take each one's stack, which pauses its thread for a moment
   * @return the tasks, oldest first; at most 256 from a pool of virtual threads
   */
  List<RunningTask> runningTasks(boolean withStacks);

  /**
   * Interrupts the thread of one running task. The interrupt never reaches a later task, nor a
   * later run of the same one. It cancels nothing: the task decides what it does about it.
   *
   * <p>In Millrace's pools, each item of a bulk call is a run of its own. So is {@code
   * afterExecute}, and so are the callbacks that a worker runs when a task of {@code supply} ends.
   *
   * @param runId a {@link RunningTask#id} from this pool
   * @return whether that run was still under way; if not, nothing has happened
   */
  boolean interruptTask(String runId);

  /** {@return how many threads the pool should have and why, going by its last seconds of work} */
  SizingAdvice sizingAdvice();
}
