package dev.millrace.internal.queue;

import java.util.List;

/** Tells the pool that owns a queue what users do to that queue directly. */
public interface QueueObserver {
  /** For a queue that belongs to no pool. */
  QueueObserver NONE = new QueueObserver() {};

  /** An element has been added. */
  default void added() {}

  /** An element, perhaps a {@link Wrapper}, has been removed and returned to the user. */
  default void taken(Object element) {}

  /** Elements, perhaps {@link Wrapper}s, have been removed by one call and thrown away. */
  default void discarded(List<?> elements) {}
}
