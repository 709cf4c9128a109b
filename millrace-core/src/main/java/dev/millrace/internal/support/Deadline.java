package dev.millrace.internal.support;

import java.util.concurrent.locks.LockSupport;

/**
 * The time limit of a wait, as a value of {@link System#nanoTime} or {@link #FOREVER}. An interrupt
 * ends the wait too, and is left set.
 *
 * <p>It is not an object, since one that the compiler has scalar-replaced must be allocated when
 * the method is deoptimized. On a full heap, the wait's {@code finally} blocks are then skipped.
 */
public final class Deadline {
  /** As a time-out or as a deadline, none. */
  public static final long FOREVER = Long.MAX_VALUE;

  private Deadline() {}

  /** Returns the deadline of a time-out that starts now. */
  public static long after(long nanos) {
    return nanos == FOREVER
        ? FOREVER
        : Math.min(System.nanoTime() + Math.max(nanos, 0), FOREVER - 1);
  }

  /** Returns the time left: {@link #FOREVER}, or zero or less once it has run out. */
  public static long remainingNanos(long deadline) {
    return deadline == FOREVER ? FOREVER : deadline - System.nanoTime();
  }

  /** Returns whether the time has run out or the thread is interrupted. */
  public static boolean isOver(long deadline) {
    return Thread.currentThread().isInterrupted() || remainingNanos(deadline) <= 0;
  }

  public static void park(long deadline, Object blocker) {
    if (deadline == FOREVER) {
      LockSupport.park(blocker);
    } else {
      LockSupport.parkNanos(blocker, remainingNanos(deadline));
    }
  }
}
