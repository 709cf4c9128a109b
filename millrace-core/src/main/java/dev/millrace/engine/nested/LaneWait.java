package dev.millrace.engine.nested;

import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.worker.Worker;
import org.jspecify.annotations.Nullable;

/**
 * A worker's wait for room in a lane of its own pool. The worker may hold the very permit or slot
 * that would make room, so its spare runs the lane's tasks until the new one has room or has
 * started.
 */
public final class LaneWait extends Wait {
  private final LaneTask task;
  private final Lanes lanes;

  LaneWait(Parent parent, LaneTask task, Lanes lanes, boolean timed) {
    super(parent, null, entry -> entry == task.entry, timed);
    this.task = task;
    this.lanes = lanes;
  }

  @Override
  boolean isPending() {
    return task.isBlocked();
  }

  /** Lends the slot if that would help. Returns false if the worker must not wait. */
  public boolean tryMakeRoom() {
    if (waits.lendsSlots && parent.loans < Worker.MAX_LOANS) {
      // An idle worker takes a runnable task by itself.
      if (!(lanes.runnable() > 0 && waits.queue.hasIdleWorker()) && hasWork()) {
        parent.spares.lend(this);
      }
      waits.wakeRoomWaitsIfAllBlocked();
      return true;
    }
    LaneTask permit = parent.worker.permit();
    return (permit == null || permit.lane != task.lane) && !waits.allBlocked();
  }

  /** Returns how long to sleep before the next {@link #tryMakeRoom}. */
  public long pollNanos(long inSmallPool) {
    return waits.pollNanos(inSmallPool);
  }

  @Override
  boolean hasWork() {
    return mayStartInLane(task);
  }

  @Override
  @Nullable Runnable claim() {
    return startInLane(task);
  }

  @Override
  public void close() {
    super.close();
    parent.awaitBorrower();
  }
}
