package dev.millrace.engine;

import dev.millrace.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Holds the entry that a worker runs, and its {@link Parent}. That worker writes it, and others
 * only glance at it.
 *
 * <p>It is an object of its own, and wears out, so that it stays in the young generation. To store
 * a new task in an old object, such as its worker, costs a full fence under the default collector.
 */
final class Hand {
  private static final VarHandle ENTRY =
      Fields.handle(MethodHandles.lookup(), "entry", Runnable.class);

  private static final int LIFE = 4_096;

  @SuppressWarnings("unused") // Through ENTRY.
  private @Nullable Runnable entry;

  private int uses;

  /** Null until the task submits to its pool or waits for it. */
  volatile @Nullable Parent parent;

  Hand(@Nullable Runnable entry) {
    this.entry = entry;
  }

  /** Takes an entry, or returns false if it is time for a new hand. */
  boolean tryHold(Runnable next) {
    if (++uses == LIFE) {
      return false;
    }
    ENTRY.setOpaque(this, next);
    return true;
  }

  void letGo() {
    ENTRY.setOpaque(this, null);
  }

  @Nullable Runnable entry() {
    return (Runnable) ENTRY.getOpaque(this);
  }
}
