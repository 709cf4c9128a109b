package dev.millrace.engine.nested;

import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.Worker;
import dev.millrace.engine.worker.WorkerRegistry;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Notices when all workers are blocked while some of them wait for room in their own queue.
 *
 * <p>A worker is <em>blocked</em> while it waits for room, or for a task that another worker runs.
 * Invariant: if all are blocked and no other can come, one that waits for room is lending its slot,
 * or if it cannot, is being refused.
 */
final class DeadlockCheck {
  /** A worker counts itself and then calls {@link #allBlocked}; {@link #check} is the reverse. */
  final AtomicInteger waitingForRoom = new AtomicInteger();

  private final RunState state;
  private final SubmitterQueue queue;
  private final WorkerRegistry registry;

  DeadlockCheck(RunState state, SubmitterQueue queue, WorkerRegistry registry) {
    this.state = state;
    this.queue = queue;
    this.registry = registry;
  }

  boolean allBlocked() {
    return !queue.mayAddWorker()
        && registry.count(worker -> !worker.isSpare() && isBlocked(worker)) >= state.workers();
  }

  /** A slot that is lent is blocked if its spare is, or if it was lent for want of room. */
  private static boolean isBlocked(Worker worker) {
    for (Parent parent = Parent.of(worker); parent != null; ) {
      Wait wait = parent.announced;
      Worker spare = parent.borrower();
      if (wait != null && (spare == null || wait instanceof RoomWait) && wait.isPending()) {
        return true;
      }
      parent = spare == null ? null : Parent.of(spare);
    }
    return false;
  }

  /** If all are blocked, stops counting the caller as blocked, so that only one is refused. */
  synchronized boolean tryBreak(RoomWait wait) {
    boolean deadlocked = allBlocked();
    if (deadlocked) {
      wait.parent.announced = null;
    }
    return deadlocked;
  }

  /** Wakes the workers that wait for room, if no other is left to make any. */
  void check() {
    if (waitingForRoom.get() > 0 && allBlocked()) {
      queue.wakeSubmitters();
    }
  }
}
