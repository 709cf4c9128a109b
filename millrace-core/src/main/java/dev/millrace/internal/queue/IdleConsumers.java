package dev.millrace.internal.queue;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.IntrusiveList;
import dev.millrace.internal.support.PaddedLong;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.wait.Standby;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a parked consumer is woken, and which.
 *
 * <p>A consumer is RUNNING, SEARCHING or PARKED, and moves only between neighbours in that order.
 * Invariant: while the store holds an element and a consumer is parked, some consumer is searching,
 * or some thread is about to call {@link #wakeOneIfNeeded}.
 *
 * <p>Waking a thread costs as much as a hundred small tasks, so nobody is woken while a consumer is
 * searching, unless that one is overdue: it was woken and has not got a core. One parked consumer
 * may be on {@link Standby}. It wakes itself, and so counts as searching for the invariant. It is
 * dismissed when the last real searcher parks, since nobody may be running then.
 */
final class IdleConsumers {
  private static final long ONE_SEARCHING = 1;
  private static final long ON_STANDBY = 1L << 31;
  private static final long ONE_PARKED = 1L << 32;

  private static final int CPUS = Runtime.getRuntime().availableProcessors();

  /** Far longer than a wake-up on an idle core, and far shorter than a time slice. */
  private static final long OVERDUE_NANOS = 200_000;

  private static final long NOBODY = 0;

  /** In a stream of elements, one in so many reads the clock to look for an overdue consumer. */
  static final int ELEMENTS_PER_CHECK = 16;

  /**
   * Linux tends to resume a thread that has only just parked on its last core, even if that is busy
   * and another is idle. So this many such consumers are passed over.
   */
  private static final int MAX_PASSED_OVER = 16;

  private static final long JUST_PARKED_NANOS = 2_000_000;

  /** At a quicker pace per element than this, a further core would not help. */
  private static final long QUICK_NANOS = 1_000;

  /** At a slower pace than this the last core is mostly idle, and the warmest thread is best. */
  private static final long LIGHT_LOAD_NANOS = 100_000;

  private static final long WINDOW_NANOS = 1_000_000;

  /** The three counts above. All but the searchers change under the monitor. */
  private final PaddedLong counts = new PaddedLong();

  /** The time of the last wake-up, until a woken consumer runs. It is only a hint. */
  private final PaddedLong wokenAt = counts.neighbour();

  /** The elements added since that wake-up. Producers write it without synchronization. */
  private final PaddedLong addedSinceWake = new PaddedLong();

  /** Newest last. The newest are reused, so that the surplus can time out. Under the monitor. */
  private final IntrusiveList<Waiter> parked = new IntrusiveList<>();

  private final Standby standby = new Standby();

  /** The parked consumer that stands by, if any. Written under the monitor. */
  private volatile @Nullable Waiter standingBy;

  /** Rises by one for each element that is consumed. */
  private final PaddedLong progress;

  // The pace of the elements. Guarded by the monitor.
  private long windowStart = System.nanoTime();
  private long progressAtWindowStart;
  private long nanosPerElement = Long.MAX_VALUE;

  IdleConsumers(PaddedLong progress) {
    this.progress = progress;
  }

  /** One wait of one thread. */
  static final class Waiter extends IntrusiveList.Node<Waiter> {
    private final Thread thread = Thread.currentThread();
    private final long parkedAt = System.nanoTime();

    /** Set under the monitor, when the waiter leaves the stack and counts as searching. */
    volatile boolean woken;
  }

  /** RUNNING to SEARCHING. Returns whether the caller may spin. */
  boolean startSearching(int capacity) {
    standby.drained(capacity);
    return standby.maySpin(searchers(counts.add(ONE_SEARCHING)));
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
  Waiter prepareToPark() {
    Waiter waiter = new Waiter();
    synchronized (this) {
      parked.addLast(waiter);
      int searchers = searchers(counts.getVolatile());
      assert searchers > 0 : "the caller was not searching";
      Waiter next = standingBy == null && searchers > 1 && standby.keepsUp() ? waiter : standingBy;
      // Full fence, for the same reason as in stopSearching().
      counts.add(ONE_PARKED - ONE_SEARCHING + setStandby(searchers > 1 ? next : null));
    }
    return waiter;
  }

  /** Returns the change that the caller must make to the counts. */
  private long setStandby(@Nullable Waiter next) {
    long change = (next == null ? 0 : ON_STANDBY) - (standingBy == null ? 0 : ON_STANDBY);
    standingBy = next;
    return change;
  }

  /** Parks until the waiter is woken, the deadline passes, or the others no longer keep up. */
  void park(Waiter waiter, long deadline, Object blocker) {
    while (!waiter.woken && !Deadline.isOver(deadline)) {
      if (standingBy != waiter) {
        Deadline.park(deadline, blocker);
      } else if (!standby.pause(deadline)) {
        return;
      }
    }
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
    wokenAt.setOpaque(NOBODY);
  }

  /** Returns whether some consumer is parked and none searches. */
  boolean allParked() {
    return needsWake(counts.getVolatile());
  }

  /** Wakes a consumer unless one is searching. The caller has just published or seen an element. */
  void wakeOneIfNeeded() {
    if (allParked()) {
      // A waiter that is counted as searching and never unparked would stop all later wake-ups.
      StackGuard.checkForSection();
      wake(false);
    } else if (wokenAt.getOpaque() != NOBODY) {
      long added = addedSinceWake.getOpaque();
      addedSinceWake.setOpaque(added + 1);
      if ((added < ELEMENTS_PER_CHECK || added % ELEMENTS_PER_CHECK == 0) && isOverdue()) {
        wakeAnother();
      }
    }
  }

  /** As {@link #wakeOneIfNeeded}, for a caller that has checked its stack and must not fail. */
  void wakeOneUnchecked() {
    if (allParked()) {
      wake(false);
    }
  }

  /** Returns whether a woken consumer seems to wait behind another thread for a core. */
  boolean isOverdue() {
    long since = wokenAt.getOpaque();
    return since != NOBODY && System.nanoTime() - since > OVERDUE_NANOS;
  }

  /** Wakes a consumer beside an overdue one, in case another core is idle. */
  void wakeAnother() {
    StackGuard.checkForSection();
    wake(true);
  }

  private void wake(boolean besideOverdue) {
    Waiter waiter;
    synchronized (this) {
      waiter = parked.last();
      if (waiter == null || !(besideOverdue ? isOverdue() : allParked())) {
        return;
      }
      long now = System.nanoTime();
      updatePace(now);
      boolean seeksIdleCore = CPUS > 1 && nanosPerElement >= QUICK_NANOS;
      int mayPass = seeksIdleCore && nanosPerElement < LIGHT_LOAD_NANOS ? MAX_PASSED_OVER : 0;
      for (int i = 0; i < mayPass && now - waiter.parkedAt < JUST_PARKED_NANOS; i++) {
        Waiter older = waiter.previous();
        waiter = older == null ? waiter : older;
      }
      boolean mayWakeMore =
          seeksIdleCore
              && searchers(counts.getVolatile()) < CPUS
              && parked.first() != parked.last();
      wokenAt.setOpaque(mayWakeMore ? now : NOBODY);
      addedSinceWake.setOpaque(0);
      markSearching(waiter);
    }
    LockSupport.unpark(waiter.thread);
  }

  private void updatePace(long now) {
    if (now - windowStart >= WINDOW_NANOS) {
      long consumed = progress.getOpaque();
      nanosPerElement = (now - windowStart) / Math.max(consumed - progressAtWindowStart, 1);
      windowStart = now;
      progressAtWindowStart = consumed;
    }
  }

  private void markSearching(Waiter waiter) {
    parked.remove(waiter);
    long after =
        counts.add(ONE_SEARCHING - ONE_PARKED + (standingBy == waiter ? setStandby(null) : 0));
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
