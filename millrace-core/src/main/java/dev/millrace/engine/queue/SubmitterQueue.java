package dev.millrace.engine.queue;

import dev.millrace.internal.queue.HandlerCall;
import java.util.function.BooleanSupplier;

/** The queue as submitters use it. */
public interface SubmitterQueue extends QueueState {
  /** Adds an entry if there is room. */
  boolean offer(Runnable entry);

  /** Adds an entry only if an idle worker is left for it. */
  default boolean handOff(Runnable entry) {
    return false;
  }

  /** As {@link #offer}, with so many places more than the capacity if the queue allows that. */
  default boolean offerBeyondCapacity(Runnable entry, int extra) {
    return offer(entry);
  }

  /**
   * Waits for room. It returns false by the time-out, at an interrupt (which stays set), and soon
   * after {@link #wakeSubmitters} or if {@code giveUp} holds; it may also do so for no reason.
   */
  boolean offerWaiting(Runnable entry, long nanos, BooleanSupplier giveUp);

  /** Removes an entry that was just added, by identity where the queue allows it. */
  boolean takeBack(Runnable entry);

  /** Makes {@link #offerWaiting} return, so that its callers re-read the pool's state. */
  default void wakeSubmitters() {}

  /** Returns how often {@link #wakeSubmitters} has been called, if its waits need to know. */
  default long wakeCount() {
    return 0;
  }

  /** Returns false if a thread that went to wait for room is known not to be waiting now. */
  default boolean isWaitingForRoom(Thread thread) {
    return true;
  }

  /** Returns what this queue is called in a {@link HandlerCall}. */
  default Object identity() {
    return this;
  }
}
