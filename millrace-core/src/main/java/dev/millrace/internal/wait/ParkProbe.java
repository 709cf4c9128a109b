package dev.millrace.internal.wait;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.JdkModules;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Tells a thread that is still parked from one that has been released and has yet to get a core.
 * Both have the same {@link Thread.State}. So the probe unparks the thread, which every caller of
 * {@code park} must allow for, and sees whether it parks again. One that waits to enter a monitor
 * stays blocked while that has an owner.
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

  /**
   * Returns false if the thread may have been released. Otherwise, the caller must check that it
   * still waits for the same thing.
   */
  public static boolean staysBlocked(Thread thread) {
    return !AVAILABLE || WithManagement.staysBlocked(thread);
  }

  /** Loaded only if the runtime has the module. */
  private static final class WithManagement {
    static boolean staysBlocked(Thread thread) {
      ThreadInfo before = infoOf(thread);
      if (before == null) {
        return true; // It is virtual, or has ended.
      } else if (before.getThreadState() == Thread.State.BLOCKED) {
        return before.getLockOwnerId() >= 0;
      } else if (before.getThreadState() == Thread.State.RUNNABLE) {
        return false;
      }
      return LockSupport.getBlocker(thread) == null || parksAgain(thread, before.getWaitedCount());
    }

    private static boolean parksAgain(Thread thread, long waits) {
      LockSupport.unpark(thread);
      long deadline = Deadline.after(MAX_NANOS);
      for (int tries = 0; !Deadline.isOver(deadline); tries++) {
        ThreadInfo now = infoOf(thread);
        if (now == null || now.getWaitedCount() != waits) {
          return now != null;
        } else if (tries < YIELDS) {
          Thread.yield();
        } else {
          LockSupport.parkNanos(PAUSE_NANOS);
        }
      }
      return false;
    }

    private static @Nullable ThreadInfo infoOf(Thread thread) {
      return ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId());
    }
  }
}
