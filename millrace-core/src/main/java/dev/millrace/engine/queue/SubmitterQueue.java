package dev.millrace.engine.queue;

import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.internal.queue.Locator;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The queue as submitters use it. */
public interface SubmitterQueue extends QueueState {
  boolean offer(Runnable entry);

  /** Adds an entry only if an idle worker is available for it. */
  default boolean handOff(Runnable entry) {
    return false;
  }

  /** As {@link #offer}, but may exceed the capacity by {@code extra} if the queue allows that. */
  default boolean offerBeyondCapacity(Runnable entry, int extra) {
    return offer(entry);
  }

  /**
   * Waits for room and adds an entry. Returns false on a time-out, on an interrupt (which stays
   * set), soon after {@link #wakeSubmitters}, if {@code giveUp} is true, or spuriously.
   */
  boolean offerWaiting(Runnable entry, long nanos, BooleanSupplier giveUp);

  /** Removes an entry that was just added, by identity where the queue allows it. */
  boolean takeBack(Runnable entry);

  /** Makes {@link #offerWaiting} return, so that its callers re-read the pool's state. */
  default void wakeSubmitters() {}

  /** Returns the number of {@link #wakeSubmitters} calls, or 0 if this queue's waits poll. */
  default long wakeCount() {
    return 0;
  }

  /** Returns false if a thread that went to wait for room is known not to be waiting now. */
  default boolean isWaitingForRoom(Thread thread) {
    return true;
  }

  /**
   * Called before a wait for a task, whose place may be known. It may pause briefly, to stay out of
   * the workers' way.
   */
  default void beforeWait(@Nullable Locator place, long maxNanos) {}

  /** Returns the object that identifies this queue in a {@link HandlerCall}. */
  default Object identity() {
    return this;
  }
}
