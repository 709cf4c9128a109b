package dev.millrace.task;

/**
 * A task with a priority. A pool that was built {@code byPriority()} runs the highest first, and
 * gives other tasks priority 0.
 */
public interface Prioritized {
  /** Returns the priority. The pool reads it when the task enters the queue. */
  int priority();
}
