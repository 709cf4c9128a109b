package dev.millrace.engine.future;

import org.jspecify.annotations.Nullable;

/** Reads a {@link Source} on the calling thread, and divides its items among tasks. */
interface Feed<T extends @Nullable Object> {
  /** The items of one task. Its {@code toString} names the item that it is at, on any thread. */
  interface Portion<T extends @Nullable Object> {
    /** Gives the runner the first item, and further ones until it must stop. */
    void run(Runner<T> runner);
  }

  /** A task, as its portion sees it. */
  interface Runner<T extends @Nullable Object> {
    /** Runs an item. If results are kept, its own belongs at that position of the page. */
    void runItem(T item, Results.@Nullable Page page, int position);

    boolean mustStop();
  }

  /**
   * Returns the portion of one more task, or null if the tasks so far are enough for the items read
   * so far. It may have read some all the same.
   *
   * @param limit the index of the first item that is not wanted yet
   * @param hasRoom whether a further task may be in flight
   */
  @Nullable Portion<T> next(long limit, boolean hasRoom);

  /**
   * Returns false if {@link #next} is sure to return null. Any thread may call this while the
   * calling thread waits.
   */
  boolean mayNeedTask();

  /** Returns whether a task may go on to another item once it has a result. */
  boolean sharesTasks();
}
