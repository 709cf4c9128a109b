package dev.millrace.engine;

import dev.millrace.internal.support.Deadline;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A worker's wait for room in its own pool's queue.
 *
 * <p>If it lends its slot, the spare runs the new task itself, and the worker goes on when that has
 * ended. A tree of tasks is then run depth first, with a thread for each level. The oldest task
 * would free a place, but might need ten.
 *
 * <p>In a pool that promises order the spare has to run the oldest task. There the worker may use
 * one place beyond the capacity, so that the room which it makes is not taken by other submitters.
 * A spare may use many, since each would otherwise cost a thread.
 */
final class RoomWait extends Wait {
  private static final int EXTRA_PLACES_OF_SPARE = 1_000_000;

  /**
   * The worker gives up after this long with nothing moving: no spare can be started, or its spare
   * is in an untimed wait, perhaps for the worker.
   */
  private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** How long the worker waits for the new task to end. That may be a loop that never does. */
  private static final long RUN_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Whether the task is one of a bulk call, which is going to wait for it in any case. */
  final boolean inBulk;

  private final Runnable entry;
  private final @Nullable PoolFuture<?> future;
  private final Deadline patience;
  private final BooleanSupplier giveUp;
  private final long since = System.nanoTime();

  /** Set by the worker. Cleared by the spare to take a task, or by the worker to withdraw it. */
  private final AtomicBoolean offered = new AtomicBoolean();

  // The worker's own.
  private long movedAt;
  private long completedBefore = -1;
  private boolean stuck;

  RoomWait(
      Parent parent,
      Runnable entry,
      @Nullable PoolFuture<?> future,
      Deadline patience,
      BooleanSupplier giveUp) {
    super(parent, null, child -> false, () -> stillWaits(parent));
    this.entry = entry;
    this.future = future;
    this.patience = patience;
    this.giveUp = giveUp;
    SubmittedFuture<?> submitted = future == null ? null : future.submitted();
    this.inBulk = submitted != null && submitted.batch != null;
  }

  /** A thread takes a while to wake. That matters only where a wrong answer refuses a task. */
  private static boolean stillWaits(Parent parent) {
    Engine engine = parent.worker.engine;
    return (engine.safeChoices && engine.queue.countsIdleWorkers())
        || Thread.currentThread() == parent.thread
        || engine.queue.isWaitingForRoom(parent.thread);
  }

  /** Returns whether it may lend its slot, now or when its spare has returned. */
  boolean canLend() {
    stuck |= parent.spare != null && isStuck();
    return engine.safeChoices
        && !stuck
        && parent.loans < NestedWaits.MAX_LOANS
        && (future == null || future.nanosUntilDue() <= 0)
        && (!engine.nestedWaits.keepsOrder || patience.remainingNanos() == Deadline.FOREVER);
  }

  /**
   * Offers the slot to a spare for a short time, and if it is taken, waits for that task to end.
   * Returns whether the new task has been accepted.
   */
  boolean lend() {
    boolean keepsOrder = engine.nestedWaits.keepsOrder;
    if (keepsOrder) {
      int extra = parent.loans == 0 ? 1 : EXTRA_PLACES_OF_SPARE;
      if (((ChannelTaskQueue) engine.queue).offerBeyondCapacity(entry, future, extra)) {
        return engine.admission.confirm(entry, false);
      }
      if (parent.loans > 0) {
        stuck = true;
        return false;
      }
    }
    offered.set(true);
    boolean taken;
    try {
      engine.nestedWaits.spares.lend(this);
      engine.overflow.roomWaits.checkForDeadlock();
      long start = System.nanoTime();
      do {
        engine.nestedWaits.pause(parent, () -> offered.get() || parent.spare != null, sliceNanos());
        stuck = isStuck();
      } while (!offered.get() && parent.spare != null && mayWait(System.nanoTime() - start));
    } finally {
      taken = !offered.getAndSet(false);
    }
    return taken && !keepsOrder;
  }

  /** It grows with the wait, or a long chain of waiting threads would keep the CPUs busy. */
  private long sliceNanos() {
    long slice = Math.min((System.nanoTime() - since) / 4, RUN_NANOS / 2);
    return Math.min(Math.max(slice, NestedWaits.SLICE_NANOS), patience.remainingNanos());
  }

  private boolean mayWait(long waitedNanos) {
    // A bulk call has more tasks to feed to the other workers.
    return !stuck
        && !patience.isOver()
        && (engine.nestedWaits.keepsOrder
            || (!inBulk && waitedNanos < RUN_NANOS && !giveUp.getAsBoolean()));
  }

  private boolean isStuck() {
    long now = System.nanoTime();
    long completed = engine.roster.completed();
    if (completed != completedBefore || inLine || parent.isSpareMoving()) {
      completedBefore = completed;
      movedAt = now;
    }
    return now - movedAt >= STUCK_NANOS;
  }

  @Override
  boolean hasWork() {
    return offered.get();
  }

  @Override
  @Nullable Runnable claim() {
    if (!offered.getAndSet(false)) {
      return null;
    }
    return engine.nestedWaits.keepsOrder ? engine.queue.removeOldest(null) : entry;
  }
}
