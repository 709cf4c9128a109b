package dev.millrace.engine.future;

import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a source of items on the calling thread, and divides them among tasks. */
interface Feed<T extends @Nullable Object> {
  /** The items of one task. Its {@code toString} names the item that it is at, on any thread. */
  interface Portion<T extends @Nullable Object> {
    /** Runs the action on the first item, and on further ones until {@code stopped} holds. */
    void run(Consumer<? super T> action, BooleanSupplier stopped);
  }

  /** Returns the portion of one more task, or null if the tasks so far are enough. */
  @Nullable Portion<T> next();

  /**
   * Returns false if {@link #next} is sure to return null. Any thread may call this while the
   * calling thread waits.
   */
  boolean mayNeedTask();

  static String nameOf(@Nullable Object item) {
    return "forEach item " + item;
  }
}
