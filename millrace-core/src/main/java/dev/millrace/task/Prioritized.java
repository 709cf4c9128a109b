package dev.millrace.task;

/**
 * A task with a priority. A pool that was built {@code byPriority()} runs the highest first, and
 * gives other tasks priority 0.
 *
 * <pre>{@code
 * record Job(int priority, Runnable work) implements Runnable, Prioritized {
 *   public void run() {
 *     work.run();
 *   }
 * }
 * }</pre>
 */
public interface Prioritized {
  /**
   * {@return the priority: any number, and a higher one starts sooner} The pool reads it when the
   * task enters the queue.
   */
  int priority();
}
