package dev.millrace.engine.lane;

import dev.millrace.internal.support.Backoff;
import dev.millrace.internal.support.PaddedLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock for short sections that every task passes. It is not reentrant, and needs no memory.
 *
 * <p>Under a stream of tiny tasks, a monitor hands itself from core to core for each task, with all
 * the data that it guards. Here a thread that finds the lock held {@linkplain Backoff backs off}
 * while its rival gets on quickly, which is about twice as fast. After that it waits its turn: one
 * waiter polls, and the others block on a monitor.
 */
final class BackoffLock {
  private static final int YIELDS_BEFORE_PARKING = 100;
  private static final long PARK_NANOS = 100_000;

  /** Odd while the lock is held. It rises by two for each section, and so also shows progress. */
  private final PaddedLong word = new PaddedLong();

  /** Acquires the lock, for a caller that is waiting. */
  void lock() {
    lock(Backoff.PRODUCER_NANOS);
  }

  void lock(long maxBackoffNanos) {
    if (!tryLock()) {
      lockContended(maxBackoffNanos);
    }
  }

  private boolean tryLock() {
    long seen = word.getOpaque();
    return (seen & 1) == 0 && word.compareAndSet(seen, seen + 1);
  }

  private void lockContended(long maxBackoffNanos) {
    Backoff.whileAdvancing(word, maxBackoffNanos);
    if (tryLock()) {
      return;
    }
    boolean parked = false;
    synchronized (this) {
      for (int tries = 0; !tryLock(); tries++) {
        if (tries < YIELDS_BEFORE_PARKING || Thread.currentThread().isInterrupted()) {
          Thread.yield();
        } else {
          parked = true;
          LockSupport.parkNanos(PARK_NANOS); // The holder is preempted, or scans a long queue.
        }
      }
    }
    if (parked) {
      LockSupport.unpark(Thread.currentThread()); // The park may have used up the caller's wake-up.
    }
  }

  /** It needs less stack than {@link #lock}, so it cannot overflow in the same method. */
  void unlock() {
    word.setRelease(word.getOpaque() + 1);
  }
}
