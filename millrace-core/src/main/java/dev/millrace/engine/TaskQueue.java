package dev.millrace.engine;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The engine's side of a work queue: ours, the user's, or the scheduler's timers.
 *
 * <p>An <em>entry</em> is a task or the {@link Envelope} round it. The defaults suit a queue that
 * does not keep track of its consumers.
 */
interface TaskQueue {
  /** Returns the queue as users see it. */
  BlockingQueue<Runnable> view();

  // Submitters

  /** Adds an entry if there is room. The future, if any, learns where it lies. */
  boolean offer(Runnable entry, @Nullable PoolFuture<?> future);

  /** Adds an entry only if an idle worker is left for it. */
  default boolean handOff(Runnable entry, @Nullable PoolFuture<?> future) {
    return false;
  }

  /**
   * Waits for room. It returns false by the time-out, at an interrupt (which stays set), and soon
   * after {@link #dismissSubmitters} or if {@code giveUp} holds; it may also do so for no reason.
   */
  boolean offerWaiting(
      Runnable entry, @Nullable PoolFuture<?> future, long nanos, BooleanSupplier giveUp);

  /** Returns how many submitters wait for room, if this queue knows. */
  default int waitingSubmitters() {
    return 0;
  }

  /** Makes the submitters that wait for room think again. */
  default void dismissSubmitters() {}

  /** Returns how often {@link #dismissSubmitters} has been called, if its waits need to know. */
  default long dismissals() {
    return 0;
  }

  /** Returns false if a thread that went to wait for room is known not to be waiting now. */
  default boolean isWaitingForRoom(Thread thread) {
    return true;
  }

  // Workers

  /** Counts one more worker as idle, until it takes an entry or withdraws. */
  default void declareReady() {}

  /**
   * As {@link #declareReady}, for a new worker. Submitters spin until {@code counted} has run, so
   * that comes before anything that may block.
   */
  default void declareArrival(Runnable counted) {
    counted.run();
  }

  /** Takes an entry if that is possible at once. */
  default @Nullable Runnable takeNow() {
    return null;
  }

  /** Takes an entry, or returns null at a time-out or at an interrupt, which stays set. */
  @Nullable Runnable takeWaiting(long nanos);

  /** Follows each entry from {@link #takeWaiting}, once no wake-up can interrupt the worker. */
  default void taken() {}

  /** A task that was given straight to a new thread at that {@code nanoTime} is starting. */
  default void bypassedSince(long nanoTime) {}

  /** Stops counting a worker as idle, unless a submitter has counted on it. */
  default boolean tryWithdraw() {
    return true;
  }

  /** Stops counting a worker as idle. */
  default void withdraw() {}

  /** A worker has ended. */
  default void workerEnded() {}

  // Removal

  /** Removes a future's entry without a search, if this queue can. */
  default boolean removeEntryOf(PoolFuture<?> future) {
    return false;
  }

  /** Removes an entry that was just added, by identity where the queue allows it. */
  boolean takeBack(Runnable entry);

  /** Removes an entry whose task equals the given one, and returns it. */
  @Nullable Runnable removeTask(Runnable task);

  /** Removes the first entry that passes the test, if one is given, while any has to wait. */
  @Nullable Runnable removeOldest(@Nullable Predicate<Runnable> test);

  /** Removes the entries whose tasks are cancelled futures, and returns how many. */
  int purge();

  /** Removes all entries, due or not, first to last. */
  void drainTo(List<Runnable> target);

  // Figures

  /** Returns whether no entry is stored, not even one on its way to a worker. */
  boolean isEmpty();

  /** Returns the entries that no worker has spoken for; below zero, the idle workers left over. */
  default long backlog() {
    return view().size();
  }

  /** Returns whether {@link #backlog} takes idle workers into account. */
  default boolean countsIdleWorkers() {
    return false;
  }

  /** Returns whether an idle worker is likely to take any given entry without our help. */
  default boolean isAttended() {
    return backlog() <= 0;
  }

  /** Returns whether an entry that finds every worker busy will yet be given a new one. */
  default boolean bringsWorkers() {
    return false;
  }

  /** Returns whether an entry could run now if there were a worker for it. */
  boolean hasDue();

  int capacity();

  /** Returns how long the oldest entry has waited; if none does, zero or less. */
  long oldestWaitNanos(Timings timings);

  // Settings

  /** Throws unless this queue can be given that capacity. */
  void checkCapacity(int capacity);

  /** Sets a capacity that has been checked. It runs none of the user's code. */
  void setCapacity(int capacity);

  /** The pool may have been given room for more workers. */
  default void sizesChanged() {}
}
