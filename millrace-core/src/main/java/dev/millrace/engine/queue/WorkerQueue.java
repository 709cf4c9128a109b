package dev.millrace.engine.queue;

import org.jspecify.annotations.Nullable;

/** The queue as workers use it. */
public interface WorkerQueue extends QueueState {
  /** Counts one more worker as idle, until it takes an entry or is unmarked. */
  default void markIdle() {}

  /**
   * As {@link #markIdle}, for a new worker. Submitters spin until {@code marked} has run, so it
   * must run before anything that may block.
   */
  default void markNewWorkerIdle(Runnable marked) {
    marked.run();
  }

  /** Stops counting a worker as idle, unless a submitter relies on it to take a task. */
  default boolean tryUnmarkIdle() {
    return true;
  }

  default void unmarkIdle() {}

  /** Takes an entry if that is possible at once. */
  default @Nullable Runnable takeNow() {
    return null;
  }

  /**
   * Takes an entry. Returns null at a time-out, at an interrupt (which stays set), or to send the
   * worker to the lanes.
   */
  @Nullable Runnable takeWaiting(long nanos);

  /** Called for each entry from {@link #takeWaiting}, once no wake-up can interrupt the worker. */
  default void taken(Runnable entry) {}

  /** Records the wait of a task that was given directly to a new thread at {@code nanoTime}. */
  default void bypassedSince(Runnable entry, long nanoTime) {}

  /** Called when a worker has ended, or when the pool may be able to start more workers. */
  default void workersChanged() {}
}
