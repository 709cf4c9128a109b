package dev.millrace.monitor;

/** Somewhere that notices go. It gets them one at a time, in order, on a thread of its own. */
@FunctionalInterface
interface Receiver {
  void receive(AlarmNotice notice) throws InterruptedException;

  /** For another thread: ends a delivery that an interrupt does not. */
  default void abort() {}
}
