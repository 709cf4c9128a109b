package dev.millrace.engine;

import dev.millrace.internal.queue.Patience;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets submitters wait for room, without letting a pool's own workers deadlock it that way.
 *
 * <p>A worker is <em>held up</em> while it waits for room, or for a task that another worker runs.
 * Invariant: if all workers are held up and one of them waits for room, one such is being refused.
 */
final class RoomWaits {
  private final Engine engine;
  private final AtomicInteger heldUp = new AtomicInteger();
  private final AtomicInteger workersWaiting = new AtomicInteger();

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
      Runnable entry, @Nullable PoolFuture<?> future, Patience patience, BooleanSupplier giveUp) {
    boolean isWorker = Worker.current(engine) != null;
    if (isWorker) {
      workersWaiting.incrementAndGet();
      heldUp.incrementAndGet();
    }
    boolean counted = isWorker;
    try {
      while (engine.state.isRunning() && !patience.isOver() && !giveUp.getAsBoolean()) {
        Sizes sizes = engine.crew.sizes();
        int workers = engine.state.workers();
        if (engine.admission.tryAdmit(entry, future)) {
          return true;
        }
        if (isWorker && tryBreakDeadlock()) {
          counted = false;
          throw engine.overflow.refusalWhenFull(
              "its own worker would wait for room that no other worker can make; ");
        }
        // Asked once we are in line, so that a change either shows here or dismisses us.
        BooleanSupplier changed =
            () ->
                !engine.state.isRunning()
                    || !engine.crew.stillHas(sizes)
                    || engine.state.workers() < workers
                    || (isWorker && heldUp.get() >= engine.state.workers())
                    || giveUp.getAsBoolean();
        if (engine.queue.offerWaiting(entry, future, patience.remainingNanos(), changed)) {
          return engine.admission.confirm(entry, false);
        }
      }
      return false;
    } finally {
      if (counted) {
        heldUp.decrementAndGet();
      }
      if (isWorker) {
        workersWaiting.decrementAndGet();
      }
    }
  }

  /** If all workers are held up, uncounts the caller, so that the others may go on waiting. */
  private boolean tryBreakDeadlock() {
    int seen = heldUp.get();
    return seen >= engine.state.workers() && heldUp.compareAndSet(seen, seen - 1);
  }

  /** Notes that a worker starts to wait for a task that it does not have run for itself. */
  void workerHeldUp() {
    if (heldUp.incrementAndGet() >= engine.state.workers() && workersWaiting.get() > 0) {
      engine.queue.dismissSubmitters();
    }
  }

  void workerResumed() {
    heldUp.decrementAndGet();
  }
}
