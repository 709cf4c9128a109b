package dev.millrace.internal.queue;

import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * Holds the elements of a {@link Channel} and decides their order. It never waits, and knows no
 * capacity: each append uses up one <em>turn</em>, and the channel says how many turns there may
 * be.
 */
interface Store {
  /** Returns what {@link #append} takes for an element. This alone may run user code. */
  Object prepare(Object element);

  /** Adds a prepared element, with a full fence, if fewer than {@code limit} turns are used. */
  boolean append(Object prepared, long limit, @Nullable Locator locator);

  /** Uses up a turn without adding anything, if fewer than {@code limit} are used. */
  boolean pass(long limit);

  /** Returns the number of turns used so far. */
  long turns();

  /** Removes and returns the first element, or returns null if there is none. */
  @Nullable Object take();

  /** Returns the first element, or null if there is none. */
  @Nullable Object peek();

  /** Removes the element if it is still at that place. One thread at a time may call this. */
  boolean remove(Object element, Object container, int slot);

  /** Puts another object in an element's place, if the element is still there. */
  boolean replace(Object element, Object replacement, Object container, int slot);

  /** Returns a weakly consistent traversal, first element first. */
  Iterator<Position> positions();
}
