package dev.millrace.internal.timer;

import java.lang.invoke.VarHandle;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One wheel, its lock, and its size and earliest deadline, which can be read without the lock.
 *
 * <p>The lock is this object's monitor. The wheel allocates under it, and a monitor is the only
 * lock that the JVM releases when a full heap makes it skip {@code finally} blocks.
 *
 * <p>An addition or a removal happens wholly or not at all, whatever error strikes: every call and
 * allocation comes before the first write, or is one that can be left out.
 */
final class Stripe {
  private final Wheel wheel = new Wheel(this);

  /**
   * The wheel's {@link Wheel#earliest}. The volatile write in addLocked() pairs with the one by
   * which a consumer registers in {@link LeaderFollowers}: either it sees the timer, or the
   * producer sees it.
   */
  private volatile long earliest = TimerQueue.NEVER;

  /** A time that has passed. A consumer need not read the clock for a timer due by then. */
  volatile long passed = -1;

  /** Published by the release of the lock. */
  private int size;

  private long lastSequence = -1;

  /** This stripe's share of the queue's capacity. Changed only with every stripe locked. */
  int quota;

  long earliest() {
    return earliest;
  }

  int size() {
    VarHandle.acquireFence(); // So that a caller's loop reads it anew.
    return size;
  }

  /** Adds a timer if the quota allows. */
  synchronized boolean tryAdd(Timer timer, boolean isNew) {
    boolean hasRoom = size < quota;
    if (hasRoom) {
      addLocked(timer, isNew);
    }
    return hasRoom;
  }

  void addLocked(Timer timer, boolean isNew) {
    if (isNew) {
      lastSequence = Math.max(timer.sequence(), lastSequence + 1);
      timer.setSequence(lastSequence);
    } else if (timer.container() != null) {
      return; // The user had queued it again while it ran, and so two workers put it back.
    }
    long deadline = timer.deadline();
    if (isNew) {
      wheel.addNew(timer);
    } else {
      wheel.add(timer);
    }
    size++;
    if (deadline < earliest) {
      earliest = deadline;
    }
  }

  /** Removes the timer if it is in this stripe. */
  synchronized boolean remove(Timer timer) {
    if (!(timer.container() instanceof TimerContainer container) || container.stripe != this) {
      return false;
    }
    removeLocked(timer);
    return true;
  }

  /** Returns the first timer if it is due by {@code time}; if not, updates {@code earliest}. */
  synchronized @Nullable Timer peek(long time) {
    return firstDueLocked(time);
  }

  /**
   * Removes and returns the first timer if it is due by {@code time}, and is the expected one if
   * that is given. Null means that the caller's view was stale, as when another consumer was
   * quicker.
   */
  synchronized @Nullable Timer poll(long time, @Nullable Timer expected) {
    Timer first = firstDueLocked(time);
    if (first == null || (expected != null && first != expected)) {
      return null;
    }
    removeLocked(first);
    return first;
  }

  private @Nullable Timer firstDueLocked(long limit) {
    Timer first = wheel.firstDue(limit);
    if (first == null) {
      earliest = wheel.earliest();
    }
    return first;
  }

  private void removeLocked(Timer timer) {
    boolean mayHaveBeenFirst = wheel.remove(timer);
    if (--size == 0) {
      earliest = TimerQueue.NEVER;
    } else if (mayHaveBeenFirst) {
      try {
        earliest = wheel.earliest();
      } catch (StackOverflowError e) {
        // It stays too early, which costs a consumer one needless poll.
      }
    }
  }

  synchronized void copyTo(List<Timer> target, boolean firstOnly) {
    wheel.copyTo(target, firstOnly);
  }
}
