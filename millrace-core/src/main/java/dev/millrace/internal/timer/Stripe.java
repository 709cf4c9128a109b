package dev.millrace.internal.timer;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One wheel with its lock, and the two figures that others may read without that lock. */
final class Stripe extends StripeLock {
  private static final VarHandle SIZE;

  static {
    try {
      SIZE = MethodHandles.lookup().findVarHandle(Stripe.class, "size", int.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  private final Wheel wheel = new Wheel(this);

  /**
   * The wheel's {@link Wheel#earliest}. The volatile write in addLocked() pairs with the one by
   * which a consumer enlists in {@link Watchers}: either it sees the timer, or the producer sees
   * it.
   */
  private volatile long earliest = TimerQueue.NEVER;

  private int size;
  private long lastSequence = -1;

  /** This stripe's share of the queue's capacity. Changed only with every stripe locked. */
  int quota;

  long earliest() {
    return earliest;
  }

  int size() {
    return (int) SIZE.getOpaque(this);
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
      unlock();
    }
  }

  void addLocked(Timer timer, boolean isNew) {
    if (isNew) {
      lastSequence = Math.max(timer.sequence(), lastSequence + 1);
      timer.setSequence(lastSequence);
    }
    wheel.add(timer);
    SIZE.setOpaque(this, size + 1);
    if (timer.deadline() < earliest) {
      earliest = timer.deadline();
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
      unlock();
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
      unlock();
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
    if (wheel.remove(timer)) {
      earliest = wheel.earliest();
    }
    SIZE.setOpaque(this, size - 1);
  }

  @Nullable Timer first() {
    lock();
    try {
      return wheel.first();
    } finally {
      unlock();
    }
  }

  void copyTo(List<Timer> target) {
    lock();
    try {
      wheel.copyTo(target);
    } finally {
      unlock();
    }
  }
}
