package dev.millrace.engine.future;

import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * The items of one call of {@code forEach} or {@code map}. It counts them, names them, and keeps
 * what their iterator has thrown. Only the calling thread reads items.
 */
final class Source<T extends @Nullable Object> {
  /** Whether the items exist already. Any others may be large, block, or each set a context. */
  final boolean isInMemory;

  private final String method;
  private final Iterator<? extends T> iterator;
  private long count;
  private boolean wasAtEnd;
  private @Nullable RuntimeException failure;

  Source(String method, Iterator<? extends T> iterator) {
    this.method = method;
    this.iterator = iterator;
    this.isInMemory = walksMemory(iterator);
  }

  private static boolean walksMemory(Iterator<?> iterator) {
    String name = iterator.getClass().getName();
    return switch (name.substring(0, name.indexOf('$') + 1)) {
      case "java.util.ArrayList$",
          "java.util.Arrays$",
          "java.util.ImmutableCollections$",
          "java.util.LinkedList$",
          "java.util.ArrayDeque$",
          "java.util.HashMap$",
          "java.util.LinkedHashMap$",
          "java.util.TreeMap$",
          "java.util.concurrent.CopyOnWriteArrayList$" ->
          true;
      default -> false;
    };
  }

  /**
   * Returns the next item, or a value that {@link #isEnd}. It asks the iterator after the end too,
   * so that it can object to an item that was added since.
   */
  @SuppressWarnings("unchecked") // The caller tests for the end before it uses the value.
  T next() {
    try {
      if (failure == null && iterator.hasNext()) {
        T item = iterator.next();
        count++;
        wasAtEnd = false;
        return item;
      }
    } catch (RuntimeException e) {
      failure = e;
    }
    wasAtEnd = true;
    return (T) this;
  }

  boolean isEnd(@Nullable Object value) {
    return value == this;
  }

  /** Returns how many items have been read. */
  long count() {
    return count;
  }

  boolean mayHaveMore() {
    return !wasAtEnd;
  }

  void throwIfFailed() {
    if (failure != null) {
      throw failure;
    }
  }

  String nameOf(@Nullable Object item) {
    return method + " item " + item;
  }

  @Override
  public String toString() {
    return method;
  }
}
