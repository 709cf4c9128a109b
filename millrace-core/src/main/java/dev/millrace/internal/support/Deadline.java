package dev.millrace.internal.support;

import java.util.concurrent.locks.LockSupport;

/** The time limit of a wait. An interrupt ends the wait too, and is left set. */
public final class Deadline {
  /** The time-out that means no time-out. */
  public static final long FOREVER = Long.MAX_VALUE;

  private final boolean timed;
  private final long deadline;

  /** Starts the clock. */
  public Deadline(long nanos) {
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

  public void park(Object blocker) {
    if (timed) {
      LockSupport.parkNanos(blocker, remainingNanos());
    } else {
      LockSupport.park(blocker);
    }
  }
}
