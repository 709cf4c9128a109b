package dev.millrace.internal.support;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock for short sections that every task passes. It is not reentrant, and needs no memory.
 *
 * <p>Under a stream of tiny tasks, a monitor hands itself from core to core for each task, with all
 * the data that it guards. Here a thread that finds the lock held {@linkplain Backoff backs off}
 * while its rival gets on quickly, which is two to three times as fast. After that it waits its
 * turn: one waiter polls, and the others block on a monitor.
 *
 * <p>Any call can overflow the stack. So none follows the acquisition, and the holder releases the
 * lock by writing 0 to {@link #held} in a {@code finally} block.
 */
public final class BackoffLock {
  private static final int YIELDS_BEFORE_PARKING = 100;
  private static final long PARK_NANOS = 100_000;

  private static final AtomicIntegerFieldUpdater<BackoffLock> HELD =
      AtomicIntegerFieldUpdater.newUpdater(BackoffLock.class, "held");

  public volatile int held;

  /** Rises by two for each acquisition, which Backoff then allows twice its usual time. */
  private final PaddedLong progress = new PaddedLong();

  /** Acquires the lock, with the short back-off of a thread whose caller is waiting. */
  public void lock() {
    lock(Backoff.PRODUCER_NANOS);
  }

  public void lock(long maxBackoffNanos) {
    if (!tryLock()) {
      lockAfterBackoff(maxBackoffNanos);
    }
  }

  private void lockAfterBackoff(long maxBackoffNanos) {
    Backoff.whileAdvancing(progress, maxBackoffNanos);
    if (!tryLock()) {
      synchronized (this) {
        while (!tryLock()) {
          awaitRelease();
        }
      }
    }
  }

  private boolean tryLock() {
    if (held != 0) {
      return false;
    }
    progress.setOpaque(progress.getOpaque() + 2);
    return HELD.compareAndSet(this, 0, 1);
  }

  private void awaitRelease() {
    boolean parked = false;
    for (int tries = 0; held != 0; tries++) {
      if (tries < YIELDS_BEFORE_PARKING || Thread.currentThread().isInterrupted()) {
        Thread.yield();
      } else {
        parked = true;
        LockSupport.parkNanos(PARK_NANOS); // The holder is preempted, or scans a long queue.
      }
    }
    if (parked) {
      LockSupport.unpark(Thread.currentThread()); // The park may have used up the caller's wake-up.
    }
  }
}
