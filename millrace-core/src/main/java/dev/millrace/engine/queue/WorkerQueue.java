package dev.millrace.engine.queue;

import org.jspecify.annotations.Nullable;

/** The queue as workers use it. */
public interface WorkerQueue extends QueueState {
  /** Counts one more worker as idle, until it takes an entry or is unmarked. */
  default void markIdle() {}

  /**
   * As {@link #markIdle}, for a new worker. Submitters spin until {@code marked} has run, so that
   * comes before anything that may block.
   */
  default void markNewWorkerIdle(Runnable marked) {
    marked.run();
  }

  /** Stops counting a worker as idle, unless a submitter has counted on it. */
  default boolean tryUnmarkIdle() {
    return true;
  }

  default void unmarkIdle() {}

  /** Takes an entry if that is possible at once. */
  default @Nullable Runnable takeNow() {
    return null;
  }

  /** Takes an entry, or returns null at a time-out or at an interrupt, which stays set. */
  @Nullable Runnable takeWaiting(long nanos);

  /** Called for each entry from {@link #takeWaiting}, once no wake-up can interrupt the worker. */
  default void taken() {}

  /** A task that was given straight to a new thread at that {@code nanoTime} is starting. */
  default void bypassedSince(long nanoTime) {}

  /** A worker has ended, or the pool may have been given room for more. */
  default void workersChanged() {}
}
