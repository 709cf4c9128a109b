package dev.millrace.engine;

import dev.millrace.internal.queue.Patience;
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
 */
final class RoomWait extends Wait {
  /**
   * The worker gives up after this long with nothing moving: no spare can be started, or its spare
   * is in an untimed wait, perhaps for the worker.
   */
  private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** How long the worker waits for the new task to end. That may be a loop that never does. */
  private static final long RUN_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Runnable entry;
  private final @Nullable PoolFuture<?> future;
  private final Patience patience;
  private final BooleanSupplier giveUp;
  private final boolean inBulk;

  /** Whether the worker is in {@link #lend}. */
  private final AtomicBoolean lending;

  /** Set by the worker. Cleared by the spare to take a task, or by the worker to withdraw it. */
  private final AtomicBoolean offered = new AtomicBoolean();

  // The worker's own.
  private long movedAt = System.nanoTime();
  private long completedBefore = -1;
  private boolean stuck;

  private RoomWait(
      Parent parent,
      Runnable entry,
      @Nullable PoolFuture<?> future,
      Patience patience,
      BooleanSupplier giveUp,
      AtomicBoolean lending) {
    super(parent, null, child -> false, () -> lending.get() || isInLine(parent));
    this.entry = entry;
    this.future = future;
    this.patience = patience;
    this.giveUp = giveUp;
    this.lending = lending;
    SubmittedFuture<?> submitted = future == null ? null : future.submitted();
    this.inBulk = submitted != null && submitted.batch != null;
  }

  static RoomWait of(
      Parent parent,
      Runnable entry,
      @Nullable PoolFuture<?> future,
      Patience patience,
      BooleanSupplier giveUp) {
    return new RoomWait(parent, entry, future, patience, giveUp, new AtomicBoolean());
  }

  private static boolean isInLine(Parent parent) {
    return Thread.currentThread() == parent.thread
        || parent.worker.engine.queue.isWaitingForRoom(parent.thread);
  }

  /** Returns whether it may lend its slot, now or when its spare has returned. */
  boolean canLend() {
    stuck |= parent.spare != null && isStuck();
    return engine.safeChoices
        && !stuck
        && parent.loans < NestedWaits.MAX_LOANS
        && (future == null || future.nanosUntilDue() <= 0)
        && (!engine.nestedWaits.keepsOrder || patience.remainingNanos() == Patience.FOREVER);
  }

  /** A bulk call is going to wait for the task in any case. */
  boolean lendsAtOnce() {
    return inBulk;
  }

  /**
   * Offers the slot to a spare for a short time, and if it is taken, waits for that task to end.
   * Returns whether the new task has been accepted.
   */
  boolean lend() {
    boolean keepsOrder = engine.nestedWaits.keepsOrder;
    if (keepsOrder && ((ChannelTaskQueue) engine.queue).offerBeyondCapacity(entry, future)) {
      return engine.admission.confirm(entry, false);
    }
    lending.set(true);
    offered.set(true);
    boolean taken;
    try {
      engine.nestedWaits.spares.lend(this);
      engine.overflow.roomWaits.checkForDeadlock();
      long start = System.nanoTime();
      do {
        engine.nestedWaits.pause(parent, () -> offered.get() || parent.spare != null);
        stuck = isStuck();
      } while (!offered.get() && parent.spare != null && mayWait(System.nanoTime() - start));
    } finally {
      taken = !offered.getAndSet(false);
      lending.set(false);
    }
    return taken && !keepsOrder;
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
    if (completed != completedBefore || inLine || isSpareMoving()) {
      completedBefore = completed;
      movedAt = now;
    }
    return now - movedAt >= STUCK_NANOS;
  }

  private boolean isSpareMoving() {
    Worker last = parent.worker.innermost();
    Thread thread = last == parent.worker ? null : last.thread.get();
    Thread.State state = thread == null ? null : thread.getState();
    return last.isActive()
        && (state == Thread.State.RUNNABLE || state == Thread.State.TIMED_WAITING);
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
