package dev.millrace.engine;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Spinner;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a builder's pool from deadlocking when its workers wait for its own queued tasks.
 *
 * <p>A worker remembers the tasks that its present task gives to the pool, as the children of a
 * {@link Parent}. While it waits and they are queued, it lends its slot to one of the {@link
 * SpareThreads}, which runs them. A child thus sees none of its parent's thread-locals or locks,
 * and a pool of N has N tasks under way.
 *
 * <p>A wait on one of the pool's futures announces itself here, and so does one for room in {@link
 * RoomWaits}. The {@link WaitDetector} sees all others from outside.
 */
final class NestedWaits {
  /** How often a slot can be lent on. It stops a runaway recursion from taking every thread. */
  static final int MAX_LOANS = 1_000;

  /** How often a parent that cannot lend yet looks again. */
  static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private static final long BLOCKED_NANOS = TimeUnit.SECONDS.toNanos(1);

  final SpareThreads spares;
  final WaitDetector detector;

  /** Whether tasks must start in order, and never run at the same time. */
  final boolean keepsOrder;

  private final Engine engine;
  private final Spinner chainSpinner = Spinner.forChain();

  /** A timed wait for something; returns whether it happened. */
  interface Sleep {
    boolean sleep(long nanos) throws InterruptedException;
  }

  NestedWaits(Engine engine, boolean keepsOrder) {
    this.engine = engine;
    this.keepsOrder = keepsOrder;
    this.spares = new SpareThreads(engine);
    this.detector = new WaitDetector(engine, spares);
  }

  /** Returns a new child of the calling task, if that runs in this pool and may lend its slot. */
  @Nullable Child newChild() {
    Worker worker = engine.safeChoices ? Worker.current(engine) : null;
    return worker == null || !worker.isActive() ? null : new Child(worker.ensureParent());
  }

  /** Waits, on any thread, for a future or a stage; {@code task} is what it first depends on. */
  boolean await(@Nullable PoolFuture<?> task, long nanos, BooleanSupplier isOn, Sleep sleep)
      throws InterruptedException {
    return await(task, Wait.ANY_CHILD, nanos, isOn, sleep);
  }

  /** Waits, on any thread, for something that depends on a task and on some children. */
  boolean await(
      @Nullable PoolFuture<?> task,
      Predicate<Envelope> children,
      long nanos,
      BooleanSupplier isOn,
      Sleep sleep)
      throws InterruptedException {
    if (nanos <= 0) {
      return sleep.sleep(0);
    }
    Worker worker = Worker.current(engine);
    if (worker == null || !worker.isActive() || (keepsOrder && nanos != Deadline.FOREVER)) {
      spinWhile(isOn, false);
      return sleep.sleep(nanos);
    }
    Wait wait = new Wait(worker.ensureParent(), task, children, isOn);
    Deadline patience = new Deadline(nanos);
    Wait outer = begin(wait);
    try {
      // At first, an idle worker is given the chance to take the task in the ordinary way.
      long slice = engine.queue.isAttended() ? SLICE_NANOS : lend(wait);
      spinWhile(isOn, wait.parent.spare != null);
      while (!sleep.sleep(Math.min(slice, patience.remainingNanos()))) {
        if (patience.remainingNanos() <= 0) {
          return false;
        }
        slice = lend(wait);
      }
    } finally {
      end(wait, outer);
    }
    if (keepsOrder) {
      awaitRunningTask(wait.parent);
    }
    return true;
  }

  /**
   * Lets the task in the parent's slot end before the parent goes on, unless it stays blocked. If
   * the wait has ended by a time-out, that task may need a lock of the parent's.
   */
  private void awaitRunningTask(Parent parent) {
    spares.recall(parent);
    long movedAt = System.nanoTime();
    while (parent.spare != null
        && !Thread.currentThread().isInterrupted()
        && System.nanoTime() - movedAt < BLOCKED_NANOS) {
      pause(parent, () -> parent.spare != null, BLOCKED_NANOS / 10);
      movedAt = parent.isSpareMoving() ? System.nanoTime() : movedAt;
    }
  }

  private void spinWhile(BooleanSupplier isOn, boolean forSpare) {
    if (isOn.getAsBoolean()) {
      (forSpare ? chainSpinner : engine.submissions.spinner).spinUntil(() -> !isOn.getAsBoolean());
    }
  }

  /** Announces a wait of the calling worker. Returns the one that it interrupts, if any. */
  @Nullable Wait begin(Wait wait) {
    wait.parent.worker.withdraw(true); // In a hook or a callback it may count as idle already.
    Wait outer = wait.parent.announced;
    wait.parent.announced = wait;
    return outer;
  }

  void end(Wait wait, @Nullable Wait outer) {
    wait.parent.announced = outer;
    spares.forget(wait);
  }

  /** Lends the slot if that would help, and returns how long until the parent should look again. */
  private long lend(Wait wait) {
    long nanos = Deadline.FOREVER;
    if (engine.safeChoices && !Thread.currentThread().isInterrupted()) {
      // Before hasWork(), or a timer that fell due in between would be left to the detector.
      long untilDue = wait.nanosUntilWork();
      nanos = untilDue > 0 ? untilDue : nanos;
      if (wait.parent.loans >= MAX_LOANS) {
        refuseIfAllWait(wait);
        nanos = SLICE_NANOS;
      } else if (wait.hasWork()) {
        spares.lend(wait);
      }
    }
    engine.overflow.roomWaits.checkForDeadlock();
    return nanos;
  }

  /** A task that is nested too deep is left to the other workers, for as long as any can come. */
  private void refuseIfAllWait(Wait wait) {
    boolean anyCanCome = engine.roster.any(worker -> !worker.isSpare() && !worker.isInWait());
    Runnable entry = anyCanCome || !wait.hasWork() ? null : wait.claimOwn();
    if (entry == null) {
      return;
    }
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    if (future == null) {
      engine.figures.count(Count.DROPPED);
      engine.departures.drop(entry, tooDeep());
      return;
    }
    Envelope.stopWaiting(entry);
    future.setException(
        new RejectedExecutionException(engine.label() + " refused a task: " + tooDeep() + "."));
    engine.departures.cancel(entry);
    engine.figures.count(future.outcome());
  }

  static String tooDeep() {
    return "waits are nested past the limit of " + MAX_LOANS;
  }

  /** For a parent's thread: waits while a condition holds, until a spare returns or for a time. */
  void pause(Parent parent, BooleanSupplier condition, long nanos) {
    spinWhile(condition, true);
    parent.awaitsSpare = true;
    if (condition.getAsBoolean()) {
      LockSupport.parkNanos(spares, nanos);
    }
    parent.awaitsSpare = false;
  }

  /**
   * Follows the return of a slot.
   *
   * @param finished false if the spare has left tasks for another to run
   */
  void spareReturned(Parent parent, boolean finished) {
    Wait wait = parent.currentWait();
    if (!finished && wait != null && wait.hasWork()) {
      spares.lend(wait);
    }
    detector.spareReturned(parent);
    if (wait != null) {
      engine.overflow.roomWaits.checkForDeadlock();
    }
  }

  /** For a parent's thread, after its task. Returns once the slot is its own again. */
  void taskEnded(Parent parent) {
    try {
      parent.end();
    } finally {
      if (parent.spare != null) {
        reclaimSlot(parent);
      }
    }
  }

  private void reclaimSlot(Parent parent) {
    try {
      ParkedWait detected = parent.detected;
      if (detected != null) {
        detected.parentEnded();
      }
      spares.recall(parent);
      spinWhile(() -> parent.spare != null, true);
      if (parent.spare != null && parent.worker.isReady()) {
        parent.worker.withdraw(true);
        engine.crew.replenish(0); // For a submitter that has counted on this worker.
      }
    } finally {
      parent.awaitsSpare = true;
      while (parent.spare != null) {
        Thread.interrupted(); // It was meant for the task.
        LockSupport.park(spares);
      }
    }
  }
}
