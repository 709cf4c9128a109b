package dev.millrace.internal.timer;

import dev.millrace.internal.support.StackGuard;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The consumers that wait on a {@link TimerQueue}, in the Leader/Followers pattern.
 *
 * <p>The leader parks until the first deadline. The followers park without regard to timers, in a
 * stack, so that the surplus can time out. Invariant: while a timer is pending and a consumer is
 * parked, there is a leader that will wake by its deadline, or some thread is about to call {@link
 * #wakeLeader}. This object's monitor guards every write.
 */
final class LeaderFollowers {
  /** In {@code wakeAt}: the leader has been woken and will check every stripe again. */
  private static final long WOKEN = Long.MIN_VALUE;

  /** Newest last. Not an ArrayDeque, which loses its elements if it fails to grow. */
  private final List<Thread> followers = new ArrayList<>();

  private @Nullable Thread leader;

  /** When the leader wakes by itself; NEVER if there is none or it has not decided. */
  private volatile long wakeAt = TimerQueue.NEVER;

  private volatile boolean anyWaiting;

  boolean anyWaiting() {
    return anyWaiting;
  }

  /** Returns whether a leader will be awake by the deadline. */
  boolean leaderWakesBy(long deadline) {
    return wakeAt <= deadline;
  }

  /**
   * Registers the caller, and returns whether it is the leader, which must then check the stripes.
   */
  synchronized boolean register() {
    anyWaiting = true;
    if (leader == null) {
      leader = Thread.currentThread();
      return true;
    }
    followers.add(Thread.currentThread());
    return false;
  }

  /** For the leader: publishes when it will wake, so that later timers do not wake it. */
  synchronized void setWakeTime(long time) {
    if (wakeAt != WOKEN) {
      wakeAt = time;
    }
  }

  /** Deregisters the caller. It must then register again, or make sure that there is a leader. */
  synchronized void deregister() {
    if (leader == Thread.currentThread()) {
      leader = null;
      wakeAt = TimerQueue.NEVER;
    } else {
      followers.remove(followers.lastIndexOf(Thread.currentThread()));
    }
    anyWaiting = leader != null || !followers.isEmpty();
  }

  /** Wakes the leader, or else a follower as the new leader. Returns false if nobody waits. */
  boolean wakeLeader() {
    if (!anyWaiting) {
      return false;
    }
    if (wakeAt == WOKEN) {
      return true;
    }
    // A leader that is marked as woken and never unparked would ignore all later timers.
    StackGuard.checkForSection();
    Thread chosen;
    synchronized (this) {
      if (wakeAt == WOKEN) {
        return true;
      }
      if (leader == null && !followers.isEmpty()) {
        leader = followers.remove(followers.size() - 1);
      }
      chosen = leader;
      if (chosen == null) {
        return false;
      }
      wakeAt = WOKEN;
    }
    LockSupport.unpark(chosen);
    return true;
  }
}
