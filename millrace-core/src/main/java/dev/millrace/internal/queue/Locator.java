package dev.millrace.internal.queue;

/** Remembers where an element was stored, so that it can be removed without a search. */
public interface Locator {
  /**
   * Takes note of a place. It is called before the element is published there, and again if another
   * producer wins the place. A stale or torn note is harmless: removal checks what it finds.
   */
  void storedAt(Object container, int slot);
}
