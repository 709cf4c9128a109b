package dev.millrace.engine.queue;

import dev.millrace.internal.queue.Channel;

/** The queue of an executor's tasks that are in no lane. It shares its bound with the lanes. */
public interface PlainQueue extends TaskQueue {
  /** From now on, counts the lanes' tasks against the capacity. */
  void attach(Channel.Annex lanes);

  /** Makes a waiting worker ask the lanes. Returns false if this queue cannot wake one. */
  default boolean tryWakeWorker() {
    return false;
  }

  /**
   * Returns about when the first task arrived, if that is known, and otherwise the present time.
   */
  default long firstArrival() {
    return System.nanoTime();
  }

  /** Admits the submitters that wait for room, some of which the lanes have just freed. */
  default void roomFreed() {}
}
