package dev.millrace.internal.timer;

import java.lang.invoke.VarHandle;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One wheel with its lock, and the two figures that others may read without that lock.
 *
 * <p>An addition or a removal happens wholly or not at all, whatever error strikes: every call and
 * allocation comes before the first write, or is one that can be left out.
 */
final class Stripe extends StripeLock {
  private final Wheel wheel = new Wheel(this);

  /**
   * The wheel's {@link Wheel#earliest}. The volatile write in addLocked() pairs with the one by
   * which a consumer enlists in {@link Watchers}: either it sees the timer, or the producer sees
   * it.
   */
  private volatile long earliest = TimerQueue.NEVER;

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
  boolean tryAdd(Timer timer, boolean isNew) {
    lock();
    try {
      boolean hasRoom = size < quota;
      if (hasRoom) {
        addLocked(timer, isNew);
      }
      return hasRoom;
    } finally {
      held = 0;
    }
  }

  void addLocked(Timer timer, boolean isNew) {
    if (isNew) {
      lastSequence = Math.max(timer.sequence(), lastSequence + 1);
      timer.setSequence(lastSequence);
    }
    long deadline = timer.deadline();
    wheel.add(timer);
    size++;
    if (deadline < earliest) {
      earliest = deadline;
    }
  }

  /** Removes the timer if it is in this stripe. */
  boolean remove(Timer timer) {
    lock();
    try {
      if (!(timer.container() instanceof Place place) || place.stripe != this) {
        return false;
      }
      removeLocked(timer);
      return true;
    } finally {
      held = 0;
    }
  }

  /** Removes and returns the first timer if it is due by {@code limit}. */
  @Nullable Timer poll(long limit) {
    lock();
    try {
      Timer first = firstDueLocked(limit);
      if (first != null) {
        removeLocked(first);
      }
      return first;
    } finally {
      held = 0;
    }
  }

  /**
   * Returns the first timer if it is due by {@code limit}; if not, makes {@code earliest} say so.
   */
  @Nullable Timer firstDueLocked(long limit) {
    Timer first = wheel.firstDue(limit);
    if (first == null) {
      earliest = wheel.earliest();
    }
    return first;
  }

  void removeLocked(Timer timer) {
    boolean mayHaveBeenFirst = wheel.remove(timer);
    if (--size == 0) {
      earliest = TimerQueue.NEVER;
    } else if (mayHaveBeenFirst) {
      try {
        earliest = wheel.earliest();
      } catch (StackOverflowError e) {
        // It stays too early, which costs a consumer one needless look.
      }
    }
  }

  @Nullable Timer first() {
    lock();
    try {
      return wheel.first();
    } finally {
      held = 0;
    }
  }

  void copyTo(List<Timer> target) {
    lock();
    try {
      wheel.copyTo(target);
    } finally {
      held = 0;
    }
  }
}
