package dev.millrace.internal.queue;

/**
 * An element and the place where a traversal found it.
 *
 * @param element the element, perhaps a {@link Wrapper}
 * @param container what holds it; only the store knows the type
 * @param slot its index there
 */
public record Position(Object element, Object container, int slot) {
  /** Returns a {@code nanoTime} from no later than when it was stored. */
  public long notBefore() {
    return container instanceof Segment segment
        ? segment.createdAt
        : ((PriorityStore.Entry) container).arrival;
  }
}
