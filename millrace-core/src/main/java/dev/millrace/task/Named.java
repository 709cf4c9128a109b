package dev.millrace.task;

/**
 * A {@code Runnable} or {@code Callable} that names its own {@linkplain
 * dev.millrace.stats.KindStats kind}. Use it where one class of task does several jobs.
 */
public interface Named {
  /**
   * Returns the name of the task's kind, such as {@code GET /orders}. It must be quick, always the
   * same for one task, and come from a small set. Any thread may call it.
   */
  String kindName();
}
