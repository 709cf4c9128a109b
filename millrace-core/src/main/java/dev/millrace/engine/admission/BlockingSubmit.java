package dev.millrace.engine.admission;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.nested.DeadlockCheck;
import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.nested.RoomWait;
import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.Deadline;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Lets submitters wait for room, without letting a pool's own workers deadlock it that way. */
public final class BlockingSubmit {
  private final LiveConfig config;
  private final RunState state;
  private final SubmitterQueue queue;
  private final NestedWaits nestedWaits;
  private final DeadlockCheck deadlocks;
  private final Placement placement;
  private final Refusals refusals;

  public BlockingSubmit(
      LiveConfig config,
      RunState state,
      SubmitterQueue queue,
      NestedWaits nestedWaits,
      DeadlockCheck deadlocks,
      Placement placement,
      Refusals refusals) {
    this.config = config;
    this.state = state;
    this.queue = queue;
    this.nestedWaits = nestedWaits;
    this.deadlocks = deadlocks;
    this.placement = placement;
    this.refusals = refusals;
  }

  /**
   * Returns true once the entry is in the pool. Returns false at shutdown, at the deadline, or when
   * {@code giveUp} holds; whoever makes it hold must wake the submitters.
   *
   * @throws java.util.concurrent.RejectedExecutionException if nobody could ever make room
   */
  public boolean await(Runnable entry, Deadline deadline, BooleanSupplier giveUp) {
    RoomWait wait = nestedWaits.beginRoomWait(entry, deadline, giveUp);
    try {
      return await(entry, deadline, giveUp, wait);
    } finally {
      if (wait != null) {
        wait.end();
      }
    }
  }

  /** {@code wait} is null unless the caller is one of the pool's tasks. */
  private boolean await(
      Runnable entry, Deadline deadline, BooleanSupplier giveUp, @Nullable RoomWait wait) {
    // A queue that cannot say who waits in it gets one round in which to prove the others awake.
    boolean mayRefuse = queue.countsIdleWorkers();
    while (true) {
      long wakeCount = queue.wakeCount();
      PoolConfig seen = config.get();
      if (!state.isRunning() || deadline.isOver() || giveUp.getAsBoolean()) {
        return false;
      }
      if (placement.tryPlace(entry)) {
        return true;
      }
      boolean canLend = wait != null && wait.canLend();
      boolean awaitsSpare = wait != null && canLend && wait.inBulk && wait.isLent();
      if (wait != null && canLend && !awaitsSpare && (wait.inBulk || deadlocks.allBlocked())) {
        if (wait.tryExtraPlace() ? placement.confirm(entry, false) : wait.lend()) {
          return true;
        }
        continue;
      }
      if (wait != null && !canLend && mayRefuse && deadlocks.tryBreak(wait)) {
        // The last worker to block may have made room just before.
        if (placement.tryPlace(entry)) {
          return true;
        }
        throw refusals.full(
            "its own worker would wait for room that no other worker can make"
                + (wait.isTooDeep() ? ", " + NestedWaits.TOO_DEEP + "; " : "; "));
      }
      mayRefuse = wait != null && (queue.countsIdleWorkers() || deadlocks.allBlocked());
      boolean blocksWorker = wait != null && !awaitsSpare;
      // Asked once we are in line, so that a change either shows here or finds us there.
      BooleanSupplier changed =
          () ->
              queue.wakeCount() != wakeCount
                  || !config.isStill(seen)
                  || (blocksWorker && deadlocks.allBlocked());
      long nanos =
          Math.min(
              deadline.remainingNanos(), awaitsSpare ? NestedWaits.SLICE_NANOS : Long.MAX_VALUE);
      boolean added;
      deadlocks.waitingForRoom.addAndGet(blocksWorker ? 1 : 0);
      try {
        added = queue.offerWaiting(entry, nanos, changed);
      } finally {
        deadlocks.waitingForRoom.addAndGet(blocksWorker ? -1 : 0);
      }
      if (added) {
        return placement.confirm(entry, false);
      }
    }
  }
}
