package dev.millrace.monitor;

/** A destination for notices. It gets them one at a time, in order, on a thread of its own. */
@FunctionalInterface
interface Receiver {
  void receive(AlarmNotice notice) throws InterruptedException;

  /** Called by another thread, to end a delivery that an interrupt cannot end. */
  default void abort() {}
}
