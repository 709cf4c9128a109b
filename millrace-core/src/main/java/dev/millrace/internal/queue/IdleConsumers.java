package dev.millrace.internal.queue;

import dev.millrace.internal.support.IntrusiveList;
import dev.millrace.internal.support.PaddedLong;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.wait.Standby;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a parked consumer is woken.
 *
 * <p>A consumer is RUNNING, SEARCHING or PARKED, and moves only between neighbours in that order.
 * Invariant: while the store holds an element and a consumer is parked, some consumer is searching,
 * or some thread is about to call {@link #wakeOneIfNeeded}.
 *
 * <p>Waking a thread costs as much as a hundred small tasks, so nobody is woken while a consumer is
 * searching. Parked consumers form a stack: the newest is reused, and the surplus can time out.
 *
 * <p>One parked consumer may be on {@link Standby}. It wakes itself, and so counts as searching for
 * the invariant. It is dismissed when the last real searcher parks, since nobody may be active then.
 */
final class IdleConsumers {
  private static final long ONE_SEARCHING = 1;
  private static final long ON_STANDBY = 1L << 31;
  private static final long ONE_PARKED = 1L << 32;

  /** The three counts above. All but the searchers change under the monitor. */
  private final PaddedLong counts = new PaddedLong();

  /** The parked consumers, newest last. Guarded by the monitor. */
  private final IntrusiveList<Waiter> parked = new IntrusiveList<>();

  private final Standby standby = new Standby();

  /** The parked consumer that stands by, if any. Written under the monitor. */
  private volatile @Nullable Waiter standingBy;

  /** One wait of one thread. */
  static final class Waiter extends IntrusiveList.Node<Waiter> {
    private final Thread thread = Thread.currentThread();

    /** Set under the monitor, when the waiter leaves the stack and counts as searching. */
    volatile boolean woken;
  }

  /** RUNNING to SEARCHING. Returns how many now search. */
  int startSearching() {
    standby.drained();
    return searchers(counts.add(ONE_SEARCHING));
  }

  /**
   * SEARCHING to RUNNING. Returns whether the caller was the last searcher and others are parked,
   * and so must check the store again and wake a successor.
   */
  boolean stopSearching() {
    // Full fence, paired with the read in wakeOneIfNeeded(). With a release store, a producer
    // could see us searching while we see an empty store, and its element would be stranded.
    return needsWake(counts.add(-ONE_SEARCHING));
  }

  /** SEARCHING to PARKED. The caller must check the store again before it really parks. */
  synchronized Waiter prepareToPark() {
    Waiter waiter = new Waiter();
    parked.addLast(waiter);
    int searchers = searchers(counts.getVolatile());
    assert searchers > 0 : "the caller was not searching";
    Waiter next = searchers == 1 ? null : standingBy != null || !standby.keepsUp() ? standingBy : waiter;
    // Full fence, for the same reason as in stopSearching().
    counts.add(ONE_PARKED - ONE_SEARCHING + setStandby(next));
    return waiter;
  }

  /** Parks until the waiter is woken, the deadline passes, or its standby ends. */
  void park(Waiter waiter, Deadline deadline, Object blocker) {
    while (!waiter.woken && !deadline.isOver()) {
      if (standingBy != waiter) {
        deadline.park(blocker);
      } else if (!standby.pause(deadline)) {
        return;
      }
    }
  }

  /** Returns the change that the caller must make to the counts. */
  private long setStandby(@Nullable Waiter next) {
    long change = (next == null ? 0 : ON_STANDBY) - (standingBy == null ? 0 : ON_STANDBY);
    standingBy = next;
    return change;
  }

  /** PARKED to SEARCHING, unless a waker has done it already. */
  void resume(Waiter waiter) {
    if (!waiter.woken) {
      synchronized (this) {
        if (!waiter.woken) {
          markSearching(waiter);
        }
      }
    }
  }

  /** Returns whether some consumer is parked and none searches. */
  boolean allParked() {
    return needsWake(counts.getVolatile());
  }

  /** Wakes a consumer unless one is searching. The caller has just published or seen an element. */
  void wakeOneIfNeeded() {
    if (needsWake(counts.getVolatile())) {
      // A waiter that is counted as searching and never unparked would stop all later wake-ups.
      StackGuard.checkForSection();
      wakeOneUnchecked();
    }
  }

  /** As {@link #wakeOneIfNeeded}, for a caller that has checked its stack and must not fail. */
  void wakeOneUnchecked() {
    if (!allParked()) {
      return;
    }
    Waiter waiter;
    synchronized (this) {
      waiter = parked.last();
      if (waiter == null || !allParked()) {
        return;
      }
      markSearching(waiter);
    }
    LockSupport.unpark(waiter.thread);
  }

  private void markSearching(Waiter waiter) {
    parked.remove(waiter);
    long after = counts.add(ONE_SEARCHING - ONE_PARKED + (standingBy == waiter ? setStandby(null) : 0));
    assert (after < ONE_PARKED) == (parked.last() == null) : "parked count differs from the stack";
    waiter.woken = true;
  }

  private static int searchers(long counts) {
    return (int) (counts & (ON_STANDBY - 1));
  }

  private static boolean needsWake(long counts) {
    return counts != 0 && (int) counts == 0;
  }
}
