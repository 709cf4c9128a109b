package dev.millrace.engine.nested;

import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.worker.Worker;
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
public final class RoomWait extends Wait {
  private static final int EXTRA_PLACES_OF_SPARE = 1_000_000;

  /**
   * The worker gives up after this long with nothing moving: no spare can be started, or its spare
   * is in an untimed wait, perhaps for the worker.
   */
  private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** How long the worker waits for the new task to end. That may be a loop that never does. */
  private static final long RUN_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Whether the task is one of a bulk call, which is going to wait for it in any case. */
  public final boolean inBulk;

  private final Runnable entry;
  private final Deadline deadline;
  private final BooleanSupplier giveUp;
  private final long since = System.nanoTime();

  /** Set by the worker. Cleared by the spare to take a task, or by the worker to withdraw it. */
  private final AtomicBoolean offered = new AtomicBoolean();

  // The worker's own.
  private long movedAt;
  private long completedBefore = -1;
  private boolean stuck;

  RoomWait(Parent parent, Runnable entry, Deadline deadline, BooleanSupplier giveUp) {
    super(parent, null, child -> false, () -> stillWaits(parent));
    this.entry = entry;
    this.deadline = deadline;
    this.giveUp = giveUp;
    SubmittedFuture<?> submitted = QueuedTask.submittedOf(entry);
    this.inBulk = submitted != null && submitted.group != null;
  }

  /** A thread takes a while to wake. That matters only where a wrong answer refuses a task. */
  private static boolean stillWaits(Parent parent) {
    NestedWaits waits = parent.spares.waits;
    return (waits.lendsSlots && waits.queue.countsIdleWorkers())
        || Thread.currentThread() == parent.thread
        || waits.queue.isWaitingForRoom(parent.thread);
  }

  /** Returns whether it may lend its slot, now or when its spare has returned. */
  public boolean canLend() {
    stuck |= parent.spare != null && isStuck();
    PoolFuture<?> future = QueuedTask.futureOf(entry);
    return waits.lendsSlots
        && !stuck
        && !isTooDeep()
        && (future == null || future.nanosUntilDue() <= 0)
        && (!waits.keepsOrder || deadline.remainingNanos() == Deadline.FOREVER);
  }

  public boolean isTooDeep() {
    return parent.loans >= Worker.MAX_LOANS;
  }

  public boolean isLent() {
    return parent.spare != null;
  }

  /** In a pool that promises order, queues the task in one of the extra places. */
  public boolean tryExtraPlace() {
    return waits.keepsOrder
        && waits.queue.offerBeyondCapacity(entry, parent.loans == 0 ? 1 : EXTRA_PLACES_OF_SPARE);
  }

  /**
   * Offers the slot to a spare for a short time, and if it is taken, waits for that task to end.
   * Returns whether the new task has been accepted.
   */
  public boolean lend() {
    if (waits.keepsOrder && parent.loans > 0) {
      stuck = true; // A spare has used all its extra places.
      return false;
    }
    offered.set(true);
    boolean taken;
    try {
      parent.spares.lend(this);
      waits.deadlocks.check();
      long start = System.nanoTime();
      do {
        waits.pause(parent, () -> offered.get() || parent.spare != null, sliceNanos());
        stuck = isStuck();
      } while (!offered.get() && parent.spare != null && mayWait(System.nanoTime() - start));
    } finally {
      taken = !offered.getAndSet(false);
    }
    return taken && !waits.keepsOrder;
  }

  /** It grows with the wait, or a long chain of waiting threads would keep the CPUs busy. */
  private long sliceNanos() {
    long slice = Math.min((System.nanoTime() - since) / 4, RUN_NANOS / 2);
    return Math.min(Math.max(slice, NestedWaits.SLICE_NANOS), deadline.remainingNanos());
  }

  private boolean mayWait(long waitedNanos) {
    // A bulk call has more tasks to feed to the other workers.
    return !stuck
        && !deadline.isOver()
        && (waits.keepsOrder || (!inBulk && waitedNanos < RUN_NANOS && !giveUp.getAsBoolean()));
  }

  private boolean isStuck() {
    long now = System.nanoTime();
    long completed = waits.registry.completed();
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
    return waits.keepsOrder ? waits.queue.removeOldest(null) : entry;
  }
}
