package dev.millrace.internal.timer;

import java.util.List;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One wheel with its lock, and the two figures that others may read without that lock. */
final class Stripe {
  private static final AtomicLongFieldUpdater<Stripe> DEPARTED =
      AtomicLongFieldUpdater.newUpdater(Stripe.class, "departed");

  final ReentrantLock lock = new ReentrantLock();
  private final Wheel wheel = new Wheel(this);

  /**
   * The wheel's {@link Wheel#earliest}. The volatile write in add() pairs with the one by which a
   * consumer enlists in {@link Watchers}: either it sees the timer, or the producer sees it.
   */
  private volatile long earliest = TimerQueue.NEVER;

  /** How many timers have left. Written under the lock. */
  private volatile long departed;

  long earliest() {
    return earliest;
  }

  long departed() {
    return departed;
  }

  void add(Timer timer) {
    lock.lock();
    try {
      wheel.add(timer);
      if (timer.deadline() < earliest) {
        earliest = timer.deadline();
      }
    } finally {
      lock.unlock();
    }
  }

  /** Removes the timer if it is in this stripe. */
  boolean remove(Timer timer) {
    lock.lock();
    try {
      if (!(timer.container() instanceof TimerArray array) || array.stripe != this) {
        return false;
      }
      removeLocked(timer);
      return true;
    } finally {
      lock.unlock();
    }
  }

  /** Removes and returns the first timer if it is due by {@code limit}. */
  @Nullable Timer poll(long limit) {
    lock.lock();
    try {
      Timer first = firstDueLocked(limit);
      if (first != null) {
        removeLocked(first);
      }
      return first;
    } finally {
      lock.unlock();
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
    DEPARTED.lazySet(this, departed + 1);
  }

  @Nullable Timer first() {
    lock.lock();
    try {
      return wheel.first();
    } finally {
      lock.unlock();
    }
  }

  void copyTo(List<Timer> target) {
    lock.lock();
    try {
      wheel.copyTo(target);
    } finally {
      lock.unlock();
    }
  }
}
