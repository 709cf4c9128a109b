package dev.millrace.internal.wait;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.JdkModules;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.concurrent.locks.LockSupport;

/**
 * Tells a thread that is still parked from one that has been released and has yet to get a core.
 * Both have the same {@link Thread.State}. So the probe unparks the thread, which every caller of
 * {@code park} must allow for, and sees whether it parks again on the same object.
 *
 * <p>A virtual thread needs no probe, since whoever unparks it changes its state.
 */
public final class ParkProbe {
  private static final boolean AVAILABLE = JdkModules.has("java.management");

  /** After this long the answer is no, and the caller asks again. */
  private static final long MAX_NANOS = 100_000_000;

  private static final int YIELDS = 16;
  private static final long PAUSE_NANOS = 20_000;

  private ParkProbe() {}

  /** Returns whether the thread has checked its condition since this call began, and parked. */
  public static boolean staysParked(Thread thread, Object blocker) {
    long before = AVAILABLE ? Counts.waitsOf(thread) : -1;
    if (before >= 0 && LockSupport.getBlocker(thread) == blocker) {
      LockSupport.unpark(thread);
      Deadline deadline = new Deadline(MAX_NANOS);
      for (int tries = 0; Counts.waitsOf(thread) == before; tries++) {
        if (deadline.isOver()) {
          return false;
        } else if (tries < YIELDS) {
          Thread.yield();
        } else {
          LockSupport.parkNanos(PAUSE_NANOS);
        }
      }
    }
    return LockSupport.getBlocker(thread) == blocker && thread.getState() != Thread.State.RUNNABLE;
  }

  /** Loaded only if the runtime has the module. */
  private static final class Counts {
    /** Returns how often a thread has begun to wait; -1 if it is virtual or has ended. */
    static long waitsOf(Thread thread) {
      ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId());
      return info == null ? -1 : info.getWaitedCount();
    }
  }
}
