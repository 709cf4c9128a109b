package dev.millrace.engine.lane;

import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Starts a lane's task on a spare thread, for a task that waits for it.
 *
 * <p>If the waiter holds a permit that the awaited task needs, the lane would deadlock. So the task
 * may start beyond the limit, on the permit of a waiter, which has one borrower at a time. Both
 * count as running, so no other task starts until the count is under the limit again.
 */
public final class PermitLending {
  private PermitLending() {}

  /**
   * Returns whether {@link #start} is likely to start a task.
   *
   * @param lenders gives the permits of the tasks that wait for this one. It is called under the
   *     lock, so a lender that has stopped waiting sees its borrower in {@link #borrowerOf}.
   */
  public static boolean mayStart(LaneTask wanted, Supplier<List<LaneTask>> lenders) {
    wanted.lane.lanes.lock.lock();
    try {
      return wanted.isWaiting() && choose(wanted, lenders.get(), false) != null;
    } finally {
      wanted.lane.lanes.lock.held = 0;
    }
  }

  /** Starts the wanted task or one that must come before it, and returns its entry; or null. */
  public static @Nullable Runnable start(
      LaneTask wanted, Supplier<List<LaneTask>> lenders, PermitHolder spare) {
    Lanes lanes = wanted.lane.lanes;
    LaneTask next;
    lanes.lock.lock();
    try {
      next = wanted.isWaiting() ? choose(wanted, lenders.get(), true) : null;
      if (next == null) {
        return null;
      }
      lanes.start(next, spare);
      next.thread = Thread.currentThread();
      lanes.publish();
    } finally {
      lanes.lock.held = 0;
    }
    lanes.afterStart(next);
    return next.entry;
  }

  private static @Nullable LaneTask choose(
      LaneTask wanted, List<LaneTask> lenders, boolean borrow) {
    LaneQueue lane = wanted.lane;
    KeyQueue queue = wanted.queue;
    LaneTask forLane = null;
    LaneTask forKey = null;
    boolean nested = lane.name == null;
    for (LaneTask lender : lenders) {
      if (lender.lane == lane) {
        nested = true;
        forLane = forLane == null && !isRunning(lender.laneBorrower) ? lender : forLane;
        boolean lendsKey = lender.queue == queue && !isRunning(lender.keyBorrower);
        forKey = forKey == null && lendsKey ? lender : forKey;
      }
    }
    // The thread share does not apply, since a lent slot takes no thread from other work.
    boolean laneIsFull = lane.running >= lane.limits.maxConcurrency();
    boolean keyIsFull = queue.running >= queue.limit;
    if ((laneIsFull && forLane == null)
        || (keyIsFull && forKey == null)
        || lane.rate.allowance() == 0
        || lane.isStopped()
        || lane.lanes.state.isStopped()) {
      return null;
    }
    // A tree of tasks inside one lane runs depth first, or its chains of waits would grow very
    // long.
    LaneTask next = nested && !wanted.isOrdered() ? wanted : queue.first();
    if (borrow && laneIsFull && forLane != null) {
      forLane.laneBorrower = next;
    }
    if (borrow && keyIsFull && forKey != null) {
      forKey.keyBorrower = next;
    }
    return next;
  }

  private static boolean isRunning(@Nullable LaneTask borrower) {
    return borrower != null && borrower.thread != null;
  }

  /** Returns the thread that runs a task on the given task's permit, if any. */
  public static @Nullable Thread borrowerOf(LaneTask lender) {
    lender.lane.lanes.lock.lock();
    try {
      LaneTask borrower = isRunning(lender.keyBorrower) ? lender.keyBorrower : lender.laneBorrower;
      return borrower == null ? null : borrower.thread;
    } finally {
      lender.lane.lanes.lock.held = 0;
    }
  }
}
