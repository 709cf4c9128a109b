package dev.millrace.internal.timer;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock for sections of a few nanoseconds that seldom meet. It keeps no owner and no queue, which
 * halves the cost of scheduling a timer. It is not reentrant.
 */
class StripeLock {
  private static final AtomicIntegerFieldUpdater<StripeLock> HELD =
      AtomicIntegerFieldUpdater.newUpdater(StripeLock.class, "held");

  /** After this many tries the holder is descheduled, or is dealing out a large bucket. */
  private static final int YIELDS = 32;

  private static final long NAP_NANOS = 20_000;

  /** A holder that has not checked its stack writes 0 itself, since a call could overflow. */
  volatile int held;

  final void lock() {
    if (!HELD.compareAndSet(this, 0, 1)) {
      contend();
    }
  }

  private void contend() {
    for (int tries = 0; held != 0 || !HELD.compareAndSet(this, 0, 1); tries++) {
      if (tries < YIELDS) {
        Thread.yield();
      } else {
        LockSupport.parkNanos(this, NAP_NANOS);
      }
    }
  }

  final void unlock() {
    held = 0;
  }
}
