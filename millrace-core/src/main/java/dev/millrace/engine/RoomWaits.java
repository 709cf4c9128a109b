package dev.millrace.engine;

import dev.millrace.internal.support.Deadline;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets submitters wait for room, without letting a pool's own workers deadlock it that way.
 *
 * <p>A worker is <em>held up</em> while it waits for room, or for a task that another worker runs.
 * Invariant: if all workers are held up and no other can come, one that waits for room is lending
 * its slot, or if it cannot, is being refused.
 */
final class RoomWaits {
  private final Engine engine;
  private final AtomicInteger workersInLine = new AtomicInteger();

  RoomWaits(Engine engine) {
    this.engine = engine;
  }

  /**
   * Returns true once the entry is in the pool. Returns false at shutdown, when patience is over,
   * or when {@code giveUp} holds; whoever makes it hold must dismiss the submitters.
   *
   * @throws java.util.concurrent.RejectedExecutionException if nobody could ever make room
   */
  boolean await(
      Runnable entry, @Nullable PoolFuture<?> future, Deadline patience, BooleanSupplier giveUp) {
    Worker worker = Worker.current(engine);
    if (worker == null || !worker.isActive()) {
      return await(entry, future, patience, giveUp, null);
    }
    RoomWait wait = new RoomWait(worker.ensureParent(), entry, future, patience, giveUp);
    Wait outer = engine.nestedWaits.begin(wait);
    try {
      return await(entry, future, patience, giveUp, wait);
    } finally {
      engine.nestedWaits.end(wait, outer);
    }
  }

  private boolean await(
      Runnable entry,
      @Nullable PoolFuture<?> future,
      Deadline patience,
      BooleanSupplier giveUp,
      @Nullable RoomWait wait) {
    // A queue that cannot say who waits in it gets one round in which to prove the others awake.
    boolean mayRefuse = engine.queue.countsIdleWorkers();
    while (true) {
      long dismissals = engine.queue.dismissals();
      Sizes sizes = engine.crew.sizes();
      if (!engine.state.isRunning() || patience.isOver() || giveUp.getAsBoolean()) {
        return false;
      }
      if (engine.admission.tryAdmit(entry, future)) {
        return true;
      }
      boolean canLend = wait != null && wait.canLend();
      boolean awaitsSpare = wait != null && canLend && wait.inBulk && wait.parent.spare != null;
      if (wait != null && canLend && !awaitsSpare && (wait.inBulk || allHeldUp())) {
        if (wait.lend()) {
          return true;
        }
        continue;
      }
      if (wait != null && !canLend && mayRefuse && tryBreakDeadlock(wait)) {
        // The last to be held up may have made room just before.
        if (engine.admission.tryAdmit(entry, future)) {
          return true;
        }
        throw engine.overflow.refusalWhenFull(
            "its own worker would wait for room that no other worker can make"
                + (wait.parent.loans < NestedWaits.MAX_LOANS
                    ? "; "
                    : ", " + NestedWaits.tooDeep() + "; "));
      }
      mayRefuse = wait != null && (engine.queue.countsIdleWorkers() || allHeldUp());
      // Asked once we are in line, so that a change either shows here or finds us there.
      BooleanSupplier changed =
          () ->
              engine.queue.dismissals() != dismissals
                  || !engine.crew.stillHas(sizes)
                  || (wait != null && !awaitsSpare && allHeldUp());
      long nanos =
          Math.min(
              patience.remainingNanos(), awaitsSpare ? NestedWaits.SLICE_NANOS : Long.MAX_VALUE);
      // Counted and then `changed` is asked; the reverse in checkForDeadlock().
      int counted = wait == null || awaitsSpare ? 0 : 1;
      boolean added;
      workersInLine.addAndGet(counted);
      try {
        added = engine.queue.offerWaiting(entry, future, nanos, changed);
      } finally {
        workersInLine.addAndGet(-counted);
      }
      if (added) {
        return engine.admission.confirm(entry, false);
      }
    }
  }

  /** If all workers are held up, uncounts the caller, so that the others may go on waiting. */
  private synchronized boolean tryBreakDeadlock(RoomWait wait) {
    boolean deadlocked = allHeldUp();
    if (deadlocked) {
      wait.parent.announced = null;
    }
    return deadlocked;
  }

  private boolean allHeldUp() {
    return !engine.queue.bringsWorkers()
        && engine.roster.count(worker -> !worker.isSpare() && isHeldUp(worker))
            >= engine.state.workers();
  }

  /** A slot that is lent is held up if its spare is, or if it was lent for want of room. */
  private static boolean isHeldUp(Worker worker) {
    for (Parent parent = worker.parent(); parent != null; ) {
      Wait wait = parent.announced;
      SpareThreads.Spare spare = parent.spare;
      if (wait != null && (spare == null || wait instanceof RoomWait) && wait.isOn()) {
        return true;
      }
      parent = spare == null ? null : spare.worker.parent();
    }
    return false;
  }

  /** Has the workers that wait for room think again, if no other is left to make any. */
  void checkForDeadlock() {
    if (workersInLine.get() > 0 && allHeldUp()) {
      engine.queue.dismissSubmitters();
    }
  }
}
