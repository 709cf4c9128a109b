package dev.millrace.monitor.internal.delivery;

import dev.millrace.monitor.internal.alarm.Notice;

/** A destination for notices. It gets them one at a time, in order, on a thread of its own. */
@FunctionalInterface
public interface Receiver {
  void receive(Notice notice) throws InterruptedException;

  /** Called by another thread, to end a delivery that an interrupt cannot end. */
  default void abort() {}
}
