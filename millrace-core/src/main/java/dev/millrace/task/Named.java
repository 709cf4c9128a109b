package dev.millrace.task;

/**
 * A {@code Runnable} or {@code Callable} that names its own <em>kind</em>: the group under which a
 * pool {@linkplain dev.millrace.stats.KindStats counts} it, which is otherwise its class. Use it
 * where one class of task does several jobs.
 *
 * <pre>{@code
 * record Job(String kindName, Runnable work) implements Runnable, Named {
 *   public void run() {
 *     work.run();
 *   }
 * }
 * }</pre>
 */
public interface Named {
  /**
   * {@return the name of the task's kind, such as {@code GET /orders}} It must be quick, always the
   * same for one task, and come from a small set. Any thread may call it.
   */
  String kindName();
}
