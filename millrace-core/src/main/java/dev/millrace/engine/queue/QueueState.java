package dev.millrace.engine.queue;

/** What any part may ask of the queue. The defaults suit one that does not know its consumers. */
public interface QueueState {
  /** Returns its size as users see it. */
  int size();

  int capacity();

  /** Returns whether no entry is stored, not even one on its way to a worker. */
  boolean isEmpty();

  /** Returns whether an entry could run now if there were a worker for it. */
  boolean hasDue();

  /** Returns the number of entries less the number of idle workers, if it counts those. */
  default long backlog() {
    return size();
  }

  default boolean countsIdleWorkers() {
    return false;
  }

  /** Returns whether an idle worker is likely to take any given entry soon. */
  default boolean hasIdleWorker() {
    return backlog() <= 0;
  }

  /** Returns whether an entry that finds every worker busy will yet be given a new one. */
  default boolean mayAddWorker() {
    return false;
  }

  /** Returns how many submitters wait for room, if it knows. */
  default int waitingSubmitters() {
    return 0;
  }

  /** Returns how long the oldest entry has waited; if none does, zero or less. */
  long oldestWaitNanos();
}
