package dev.millrace.internal.queue;

import java.util.concurrent.locks.LockSupport;

/** How long the calling thread is willing to wait. An interrupt ends it, and is left set. */
public final class Patience {
  /** The time-out that means no time-out. */
  public static final long FOREVER = Long.MAX_VALUE;

  private final boolean timed;
  private final long deadline;

  /** Starts the clock. */
  public Patience(long nanos) {
    timed = nanos != FOREVER;
    deadline = timed ? System.nanoTime() + Math.max(nanos, 0) : 0;
  }

  /** Returns the time left: {@link #FOREVER}, or zero or less once it has run out. */
  public long remainingNanos() {
    return timed ? deadline - System.nanoTime() : FOREVER;
  }

  /** Returns whether the time has run out or the thread is interrupted. */
  public boolean isOver() {
    return Thread.currentThread().isInterrupted() || remainingNanos() <= 0;
  }

  void park(Object blocker) {
    if (timed) {
      LockSupport.parkNanos(blocker, remainingNanos());
    } else {
      LockSupport.park(blocker);
    }
  }
}
