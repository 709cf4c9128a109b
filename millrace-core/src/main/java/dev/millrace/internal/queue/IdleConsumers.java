package dev.millrace.internal.queue;

import dev.millrace.internal.support.StackGuard;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a sleeping consumer is woken.
 *
 * <p>A consumer is RUNNING, SEARCHING or PARKED, and moves only between neighbours in that order.
 * Invariant: while the store holds an element and a consumer is parked, some consumer is searching,
 * or some thread is about to call {@link #wakeOneIfNeeded}.
 *
 * <p>Waking a thread costs as much as a hundred small tasks, so nobody is woken while a searcher is
 * on its way. The parked form a stack: the newest is reused, and the surplus can time out.
 */
final class IdleConsumers {
  private static final long ONE_SEARCHING = 1;
  private static final long ONE_PARKED = 1L << 32;

  /** Parked in the high half, searching in the low. The parked half changes under the monitor. */
  private final PaddedLong counts = new PaddedLong();

  /** Guarded by the monitor, as are the links between sleepers. */
  private @Nullable Sleeper top;

  /** One consumer's stay on the stack. */
  static final class Sleeper {
    private final Thread thread = Thread.currentThread();
    private @Nullable Sleeper above;
    private @Nullable Sleeper below;

    /** Set under the monitor, when the sleeper leaves the stack and counts as searching. */
    private volatile boolean searching;

    boolean isWoken() {
      return searching;
    }
  }

  /** RUNNING to SEARCHING. Returns how many now search. */
  int startSearching() {
    return (int) counts.add(ONE_SEARCHING);
  }

  /**
   * SEARCHING to RUNNING. Returns whether the caller was the last searcher and leaves sleepers
   * behind, and so must look at the store again and wake a successor.
   */
  boolean stopSearching() {
    // Full fence, paired with the read in wakeOneIfNeeded(). With a release store, a producer
    // could see us searching while we see an empty store, and its element would be stranded.
    return needsWake(counts.add(-ONE_SEARCHING));
  }

  /** SEARCHING to PARKED. The caller must look at the store again before it really parks. */
  synchronized Sleeper enlist() {
    Sleeper sleeper = new Sleeper();
    sleeper.below = top;
    if (top != null) {
      top.above = sleeper;
    }
    top = sleeper;
    // Full fence, for the same reason as in stopSearching().
    counts.add(ONE_PARKED - ONE_SEARCHING);
    return sleeper;
  }

  /** PARKED to SEARCHING, unless a waker has done it already. */
  void resume(Sleeper sleeper) {
    if (!sleeper.searching) {
      synchronized (this) {
        if (!sleeper.searching) {
          delist(sleeper);
        }
      }
    }
  }

  /** Returns whether some consumer is parked and none searches. */
  boolean allAsleep() {
    return needsWake(counts.getVolatile());
  }

  /** Wakes a sleeper unless somebody searches. The caller has just published or seen an element. */
  void wakeOneIfNeeded() {
    if (needsWake(counts.getVolatile())) {
      // A sleeper that is counted as searching and never unparked would stop all later wake-ups.
      StackGuard.checkForSection();
      wakeOne();
    }
  }

  /** As {@link #wakeOneIfNeeded}, for a caller that has checked its stack and must not fail. */
  void wakeOneUnchecked() {
    if (needsWake(counts.getVolatile())) {
      wakeOne();
    }
  }

  private void wakeOne() {
    Sleeper sleeper;
    synchronized (this) {
      sleeper = top;
      if (sleeper == null || !needsWake(counts.getVolatile())) {
        return;
      }
      delist(sleeper);
    }
    LockSupport.unpark(sleeper.thread);
  }

  private void delist(Sleeper sleeper) {
    if (sleeper.above == null) {
      top = sleeper.below;
    } else {
      sleeper.above.below = sleeper.below;
    }
    if (sleeper.below != null) {
      sleeper.below.above = sleeper.above;
    }
    counts.add(ONE_SEARCHING - ONE_PARKED);
    sleeper.searching = true;
  }

  private static boolean needsWake(long counts) {
    return counts != 0 && (int) counts == 0;
  }
}
