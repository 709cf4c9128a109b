package dev.millrace.internal.timer;

import dev.millrace.internal.support.StackGuard;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The consumers that sleep on a {@link TimerQueue}.
 *
 * <p>One LEADER sleeps until the first deadline. The FOLLOWERS sleep without regard to timers, in a
 * stack, so that the surplus can time out. Invariant: while a timer is pending and somebody sleeps,
 * there is a leader who will wake by its deadline, or some thread is about to call {@link #alert}.
 * This object's monitor guards the leader and the followers.
 */
final class Watchers {
  /** In {@code wakeAt}: the leader has been woken and will look at every stripe again. */
  private static final long ALERTED = Long.MIN_VALUE;

  /** Newest last. Not an ArrayDeque, which loses its elements if it fails to grow. */
  private final List<Thread> followers = new ArrayList<>();

  private @Nullable Thread leader;

  /** When the leader wakes unasked; NEVER if there is none or it has not decided. */
  private volatile long wakeAt = TimerQueue.NEVER;

  private volatile boolean anyAsleep;

  boolean anyAsleep() {
    return anyAsleep;
  }

  /** Returns whether a leader will be awake by the deadline. */
  boolean covers(long deadline) {
    return wakeAt <= deadline;
  }

  /** Enlists the caller, and returns whether as leader. A leader then looks at the stripes. */
  synchronized boolean enlist() {
    anyAsleep = true;
    if (leader == null) {
      leader = Thread.currentThread();
      return true;
    }
    followers.add(Thread.currentThread());
    return false;
  }

  /** For the leader: says when it will wake, so that producers of later timers leave it alone. */
  synchronized void plan(long time) {
    if (wakeAt != ALERTED) {
      wakeAt = time;
    }
  }

  /** Takes the caller off the list. It must then take a timer, enlist again or call alert(). */
  synchronized void leave() {
    if (leader == Thread.currentThread()) {
      leader = null;
      wakeAt = TimerQueue.NEVER;
    } else {
      followers.remove(followers.lastIndexOf(Thread.currentThread()));
    }
    anyAsleep = leader != null || !followers.isEmpty();
  }

  /** Wakes the leader, or else a follower as the new leader. Returns false if nobody sleeps. */
  boolean alert() {
    if (!anyAsleep) {
      return false;
    }
    if (wakeAt == ALERTED) {
      return true;
    }
    // A leader that is marked as alerted and never unparked would ignore all later timers.
    StackGuard.checkForSection();
    Thread chosen;
    synchronized (this) {
      if (wakeAt == ALERTED) {
        return true;
      }
      if (leader == null && !followers.isEmpty()) {
        leader = followers.remove(followers.size() - 1);
      }
      chosen = leader;
      if (chosen == null) {
        return false;
      }
      wakeAt = ALERTED;
    }
    LockSupport.unpark(chosen);
    return true;
  }
}
