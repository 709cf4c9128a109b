package dev.millrace.engine.admission;

import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.nested.LaneWait;
import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.LaneWorkers;
import dev.millrace.engine.worker.WorkerPool;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.StackGuard;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What {@link Placement} does for a task of a lane: offers it, or waits for room. */
final class LanePlacement {
  /** The first in line checks this often, at most, for room that other keys or lanes have freed. */
  private static final long MIN_SLICE_NANOS = 1_000_000;

  private static final long MAX_SLICE_NANOS = 32_000_000;

  private final LaneRegistry registry;
  private final Lanes lanes;
  private final RunState state;
  private final Maintenance maintenance;
  private final SubmitterQueue queue;
  private final WorkerPool workers;
  private final LaneWorkers laneWorkers;
  private final NestedWaits nestedWaits;
  private final Placement placement;

  LanePlacement(
      LaneRegistry registry,
      RunState state,
      Maintenance maintenance,
      SubmitterQueue queue,
      WorkerPool workers,
      LaneWorkers laneWorkers,
      NestedWaits nestedWaits,
      Placement placement) {
    this.registry = registry;
    this.lanes = registry.lanes;
    this.state = state;
    this.maintenance = maintenance;
    this.queue = queue;
    this.workers = workers;
    this.laneWorkers = laneWorkers;
    this.nestedWaits = nestedWaits;
    this.placement = placement;
  }

  boolean tryPlace(LaneTask task) {
    if (state.workers() == 0 || !maintenance.isOn()) {
      StackGuard.checkForSlowPath(); // Nobody would run a task that is queued and then forgotten.
    }
    if (!lanes.offer(task, queue.capacity(), plainTasks())) {
      return false;
    }
    findWorker(task);
    return true;
  }

  boolean isUnlimited(LaneTask task) {
    return lanes.isUnlimited(task);
  }

  private int plainTasks() {
    return (int) Math.min(Math.max(queue.plainBacklog(), 0), Integer.MAX_VALUE);
  }

  private void findWorker(LaneTask task) {
    workers.keepJvmAlive(); // A task that waits for its lane's rate has no worker.
    if (lanes.runnable() > 0) {
      int woken = laneWorkers.wakeWorker();
      placement.ensureWorkers(task.entry);
      if (task.needsThread() && queue.backlog() > woken) {
        workers.tryStartWorker(Integer.MAX_VALUE);
      }
    }
    if (task.lane.hasRate()) {
      placement.ensureTicks(task.entry); // Any timer that ends a pause may fail to be set.
    }
  }

  /** As {@link Placement#awaitPlace}. The task stands in line, and may start while it waits. */
  boolean awaitPlace(LaneTask task, long deadline, BooleanSupplier giveUp) {
    StackGuard.checkForSlowPath();
    if (Deadline.isOver(deadline)
        || giveUp.getAsBoolean()
        || !lanes.offerBlocking(task, queue.capacity(), plainTasks())) {
      return false;
    }
    boolean deadlocked;
    boolean withdrawn;
    try {
      findWorker(task);
      deadlocked = task.isBlocked() && !awaitRoom(task, deadline, giveUp);
    } finally {
      withdrawn = lanes.removeBlocked(task);
    }
    if (withdrawn && deadlocked) {
      throw placement.refusalWhenFull(
          task.entry, "its own worker would wait for room that no other worker may make; ");
    }
    return !withdrawn;
  }

  /** Returns false if the wait might never end. */
  private boolean awaitRoom(LaneTask task, long deadline, BooleanSupplier giveUp) {
    // Null unless the caller is one of the pool's own tasks.
    try (LaneWait wait = nestedWaits.beginLaneWait(task, deadline)) {
      for (long slice = MIN_SLICE_NANOS; ; slice = Math.min(2 * slice, MAX_SLICE_NANOS)) {
        if (!lanes.staysBlocked(task, queue.capacity(), plainTasks())
            || !state.isRunning()
            || task.lane.isShutDown()
            || Deadline.isOver(deadline)
            || giveUp.getAsBoolean()) {
          return true;
        }
        if (wait != null && !wait.tryMakeRoom()) {
          return false;
        }
        long nanos =
            lanes.isFirstBlocked(task)
                ? slice
                : wait != null ? wait.pollNanos(slice) : Deadline.FOREVER;
        LockSupport.parkNanos(this, Math.min(nanos, Deadline.remainingNanos(deadline)));
      }
    }
  }

  /**
   * Removes the oldest task that a refused one may displace, and that passes the optional test: one
   * of the same key, or for a plain task one of an isolated kind.
   */
  @Nullable Runnable removeOldest(@Nullable LaneTask refused, @Nullable Predicate<Runnable> test) {
    // Most often the first will do, so the whole queue is copied only if it does not.
    for (int atMost : new int[] {1, Integer.MAX_VALUE}) {
      for (LaneTask task : registry.contents.displaceableBy(refused, atMost)) {
        if ((test == null || test.test(task.entry)) && lanes.remove(task)) {
          return task.entry;
        }
      }
    }
    return null;
  }
}
