package dev.millrace.engine;

import dev.millrace.internal.queue.Patience;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets submitters wait for room, without letting a pool's own workers deadlock it that way.
 *
 * <p>A worker is <em>held up</em> while it waits for room, or for a task that another worker runs.
 * Invariant: if all workers are held up, no other can come, and one of them waits for room, one
 * such is being refused.
 */
final class RoomWaits {
  private final Engine engine;

  /** Each has a test of whether it is still so, since a thread takes a while to wake up. */
  private final Map<Thread, BooleanSupplier> heldUp = new ConcurrentHashMap<>(1);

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
    if (Worker.current(engine) == null) {
      return await(entry, future, patience, giveUp, false);
    }
    Thread self = Thread.currentThread();
    workersWaiting.incrementAndGet();
    heldUp.put(self, () -> Thread.currentThread() == self || engine.queue.isWaitingForRoom(self));
    try {
      return await(entry, future, patience, giveUp, true);
    } finally {
      heldUp.remove(self);
      workersWaiting.decrementAndGet();
    }
  }

  private boolean await(
      Runnable entry,
      @Nullable PoolFuture<?> future,
      Patience patience,
      BooleanSupplier giveUp,
      boolean isWorker) {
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
      if (isWorker && mayRefuse && tryBreakDeadlock()) {
        // The last to be held up may have made room just before.
        if (engine.admission.tryAdmit(entry, future)) {
          return true;
        }
        throw engine.overflow.refusalWhenFull(
            "its own worker would wait for room that no other worker can make; ");
      }
      mayRefuse = isWorker && (engine.queue.countsIdleWorkers() || allHeldUp());
      // Asked once we are in line, so that a change either shows here or finds us there.
      BooleanSupplier changed =
          () ->
              engine.queue.dismissals() != dismissals
                  || !engine.crew.stillHas(sizes)
                  || (isWorker && allHeldUp());
      if (engine.queue.offerWaiting(entry, future, patience.remainingNanos(), changed)) {
        return engine.admission.confirm(entry, false);
      }
    }
  }

  /** If all workers are held up, uncounts the caller, so that the others may go on waiting. */
  private synchronized boolean tryBreakDeadlock() {
    return allHeldUp() && heldUp.remove(Thread.currentThread()) != null;
  }

  private boolean allHeldUp() {
    int workers = engine.state.workers();
    return heldUp.size() >= workers
        && !engine.queue.bringsWorkers()
        && heldUp.values().stream().filter(BooleanSupplier::getAsBoolean).count() >= workers;
  }

  /** Notes that a worker starts to wait for a task that it does not have run for itself. */
  void workerHeldUp(BooleanSupplier stillWaiting) {
    heldUp.put(Thread.currentThread(), stillWaiting);
    checkForDeadlock();
  }

  /** Has the workers that wait for room think again, if no other is left to make any. */
  void checkForDeadlock() {
    if (workersWaiting.get() > 0 && allHeldUp()) {
      engine.queue.dismissSubmitters();
    }
  }

  void workerResumed() {
    heldUp.remove(Thread.currentThread());
  }
}
