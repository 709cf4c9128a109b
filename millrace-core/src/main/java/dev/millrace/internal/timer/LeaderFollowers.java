package dev.millrace.internal.timer;

import dev.millrace.internal.support.PaddedLong;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.wait.Backoff;
import dev.millrace.internal.wait.Standby;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The consumers that wait on a {@link TimerQueue}, in the Leader/Followers pattern.
 *
 * <p>The leader parks until the first deadline. The followers park without regard to timers, in a
 * stack, so that the surplus can time out. Some consumers wait without being registered, and wake
 * themselves: while one is <em>spinning</em> nobody is woken, and while one is on <em>standby</em>
 * no follower is.
 *
 * <p>Invariant: while a timer is pending and a consumer is parked, there is a leader that will wake
 * by its deadline, a spinner or a standby, or some thread is about to call {@link #wakeLeader}.
 * This object's monitor guards the writes that concern the leader and the followers.
 */
final class LeaderFollowers {
  /** In {@code wakeAt}: the leader has been woken and will check every stripe again. */
  private static final long WOKEN = Long.MIN_VALUE;

  /**
   * Its decrement pairs with the write of a stripe's earliest time: either the producer sees no
   * spinner, or the spinner, which checks the stripes afterwards, sees the timer.
   */
  private final AtomicInteger spinners = new AtomicInteger();

  /** 0 or 1. Clearing it pairs with the same write. */
  private final AtomicInteger standbys = new AtomicInteger();

  /** Newest last. Not an ArrayDeque, which loses its elements if it fails to grow. */
  private final List<Thread> followers = new ArrayList<>();

  private volatile @Nullable Thread leader;

  /** When the leader wakes by itself; NEVER if there is none or it has not decided. */
  private volatile long wakeAt = TimerQueue.NEVER;

  private volatile boolean anyWaiting;

  boolean anyWaiting() {
    return anyWaiting;
  }

  /** Under the monitor, so that none is counted as registered and then again as a spinner. */
  synchronized int count() {
    return (leader == null ? 0 : 1) + followers.size() + spinners.get() + standbys.get();
  }

  boolean anySpinning() {
    return spinners.get() > 0;
  }

  boolean tryStartSpinning(Standby standby) {
    int seen = spinners.get();
    return standby.maySpin(seen + 1L) && spinners.compareAndSet(seen, seen + 1);
  }

  /** The caller must then become the leader, or make sure that there is one. */
  void stopSpinning() {
    spinners.decrementAndGet();
  }

  boolean hasStandby() {
    return standbys.get() > 0;
  }

  /** Succeeds only if another consumer is idle too, and so will take the next timer at once. */
  boolean tryStartStandby() {
    return (leader != null || anySpinning()) && standbys.compareAndSet(0, 1);
  }

  /** As {@link #stopSpinning}. */
  void stopStandby() {
    standbys.set(0);
  }

  /** Counts as a spinner while another consumer is taking timers at a high rate. */
  void backOff(PaddedLong progress) {
    StackGuard.checkForSteps();
    spinners.incrementAndGet();
    try {
      Backoff.whileAdvancing(progress, Backoff.CONSUMER_NANOS);
    } finally {
      spinners.decrementAndGet();
    }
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
    if (leader == null && hasStandby()) {
      return true;
    }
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
