package dev.millrace.engine.queue;

import dev.millrace.engine.lane.Lanes;
import org.jspecify.annotations.Nullable;

/** A read-only view of the queue. The defaults suit a queue that does not count idle workers. */
public interface QueueState {
  /** Returns the size that users see. */
  int size();

  int capacity();

  /** Returns whether no entry is stored, not even one on its way to a worker. */
  boolean isEmpty();

  /** Returns whether an entry could run now if there were a worker for it. */
  boolean hasDue();

  /** Returns the number of entries, minus the idle workers if this queue counts them. */
  default long backlog() {
    return size();
  }

  /** As {@link #backlog}, without the lanes. */
  default long plainBacklog() {
    return backlog();
  }

  /** Returns whether an entry that is in no lane is stored. */
  default boolean hasPlainTask() {
    return !isEmpty();
  }

  /** Returns whether any lane holds a task, even one that may not start yet. */
  default boolean hasLaneTasks() {
    Lanes lanes = lanes();
    return lanes != null && !lanes.isEmpty();
  }

  /** Returns the pool's lanes, or null if it has never had one. */
  default @Nullable Lanes lanes() {
    return null;
  }

  default boolean countsIdleWorkers() {
    return false;
  }

  /** Returns how many workers are idle and have no entry. A user's queue cannot tell. */
  default long idleWorkers() {
    return -plainBacklog();
  }

  /** Returns whether an idle worker is likely to take any given entry soon. */
  default boolean hasIdleWorker() {
    return backlog() <= 0;
  }

  /** Returns whether a new worker will be started for an entry that finds every worker busy. */
  default boolean mayAddWorker() {
    return false;
  }

  /** Returns how many submitters wait for room, or 0 if this queue cannot tell. */
  default int waitingSubmitters() {
    return 0;
  }

  /** Returns how long the oldest entry has waited, or at most 0 if no entry is waiting. */
  long oldestWaitNanos();
}
