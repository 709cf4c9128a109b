package dev.millrace.internal.queue;

import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * Holds the elements of a {@link Channel} and decides their order. It never waits, and knows no
 * capacity: each append advances the <em>producer index</em> by one, and the channel says how far
 * that may go.
 */
interface Store {
  /** Returns what {@link #append} takes for an element. This alone may run user code. */
  Object prepare(Object element);

  /** Adds a prepared element, with a full fence, if the index is below {@code limit}. */
  boolean append(Object prepared, long limit, @Nullable Locator locator);

  /** Advances the index without adding anything, if it is below {@code limit}. */
  boolean skip(long limit);

  /** Returns the number of appends and skips so far. */
  long producerIndex();

  /** Removes and returns the first element, or returns null if there is none. */
  @Nullable Object take();

  /** Returns the first element, or null if there is none. */
  @Nullable Object peek();

  /** Removes the element if it is still at that place. One thread at a time may call this. */
  boolean remove(Object element, @Nullable Object container, int slot);

  /** Puts another object in an element's place, if the element is still there. */
  boolean replace(Object element, Object replacement, Object container, int slot);

  /** Returns a weakly consistent traversal, first element first. */
  Iterator<Position> positions();
}
