package dev.millrace.internal.timer;

import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One wheel, its lock, and its size and earliest deadline, which can be read without the lock.
 *
 * <p>The lock is a test-and-test-and-set spin lock, since it is held for nanoseconds and is seldom
 * contended. It keeps no owner and no queue, which halves the cost of scheduling a timer. It is not
 * reentrant.
 *
 * <p>An addition or a removal happens wholly or not at all, whatever error strikes: every call and
 * allocation comes before the first write, or is one that can be left out.
 */
final class Stripe {
  private static final AtomicIntegerFieldUpdater<Stripe> LOCKED =
      AtomicIntegerFieldUpdater.newUpdater(Stripe.class, "locked");

  /** After this many tries the holder is descheduled, or is cascading a large bucket. */
  private static final int YIELDS = 32;

  private static final long PARK_NANOS = 20_000;

  /** 1 while locked. The holder unlocks by writing 0 in place, since a call could overflow. */
  volatile int locked;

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

  /** Runs the static initialiser. */
  static void preload() {}

  void lock() {
    if (!LOCKED.compareAndSet(this, 0, 1)) {
      lockContended();
    }
  }

  private void lockContended() {
    for (int tries = 0; locked != 0 || !LOCKED.compareAndSet(this, 0, 1); tries++) {
      if (tries < YIELDS) {
        Thread.yield();
      } else {
        LockSupport.parkNanos(this, PARK_NANOS);
      }
    }
  }

  long earliest() {
    return earliest;
  }

  int size() {
    VarHandle.acquireFence(); // So that a caller's loop reads it anew.
    return size;
  }

  /** Adds a timer if the quota allows. */
  boolean tryAdd(Timer timer, boolean isNew) {
    lock();
    try {
      boolean hasRoom = size < quota;
      if (hasRoom) {
        addLocked(timer, isNew);
      }
      return hasRoom;
    } finally {
      locked = 0;
    }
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
  boolean remove(Timer timer) {
    lock();
    try {
      if (!(timer.container() instanceof TimerContainer container) || container.stripe != this) {
        return false;
      }
      removeLocked(timer);
      return true;
    } finally {
      locked = 0;
    }
  }

  /** Returns the first timer if it is due by {@code time}. */
  @Nullable Timer peek(long time) {
    lock();
    try {
      return firstDueLocked(time);
    } finally {
      locked = 0;
    }
  }

  /**
   * Removes and returns the first timer if it is due by {@code time}, and is the expected one if
   * that is given. Null means that the caller's view was stale, as when another consumer was
   * quicker.
   */
  @Nullable Timer poll(long time, @Nullable Timer expected) {
    lock();
    try {
      Timer first = firstDueLocked(time);
      if (first == null || (expected != null && first != expected)) {
        return null;
      }
      removeLocked(first);
      return first;
    } finally {
      locked = 0;
    }
  }

  /** Returns the first timer if it is due by {@code limit}; if not, updates {@code earliest}. */
  private @Nullable Timer firstDueLocked(long limit) {
    Timer first = wheel.firstDue(limit);
    if (first == null) {
      earliest = wheel.earliest();
    }
    return first;
  }

  private void removeLocked(Timer timer) {
    assert locked == 1 && size > 0 : "unlocked or empty";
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

  void copyTo(List<Timer> target, boolean firstOnly) {
    lock();
    try {
      wheel.copyTo(target, firstOnly);
    } finally {
      locked = 0;
    }
  }
}
