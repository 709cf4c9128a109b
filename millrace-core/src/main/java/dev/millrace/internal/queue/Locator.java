package dev.millrace.internal.queue;

import org.jspecify.annotations.Nullable;

/** Remembers where an element was stored, so that it can be removed without a search. */
public interface Locator {
  /**
   * Takes note of a place. It is called before the element is published there, and again if another
   * producer wins the place. A stale or torn note is harmless: removal checks what it finds.
   */
  void storedAt(@Nullable Object container, int slot);

  /** Returns the container of the last {@link #storedAt}. */
  @Nullable Object container();

  /** Returns the slot of the last {@link #storedAt}. */
  int slot();
}
