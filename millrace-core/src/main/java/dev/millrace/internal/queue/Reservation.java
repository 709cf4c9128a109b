package dev.millrace.internal.queue;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an element's place in a store while {@code drainTo} offers the element to a collection that
 * may refuse it. A consumer that takes this object blocks on its monitor until that call is over,
 * and gets the element only if it was refused. Traversals skip it.
 */
final class Reservation extends Wrapper {
  private final Position position;

  /** Guarded by the monitor. */
  private boolean moved;

  Reservation(Position position) {
    this.position = position;
  }

  /**
   * Gives the element to the target, unless it has left the store. If the target throws, the
   * element is back in its place or with the consumer that took this reservation.
   */
  synchronized boolean moveTo(Consumer<Object> target, Store store) {
    if (!store.replace(position.element(), this, position.container(), position.slot())) {
      return false;
    }
    try {
      target.accept(position.element());
      moved = true;
    } finally {
      if (!moved) {
        store.replace(this, position.element(), position.container(), position.slot());
      }
    }
    return true;
  }

  /** For whoever took this reservation from the store: returns the element, unless it has moved. */
  synchronized @Nullable Object elementIfRefused() {
    return moved ? null : position.element();
  }

  @Override
  public Object original() {
    return unwrap(position.element());
  }
}
