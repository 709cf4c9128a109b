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
 * <p>If the worker lends its slot, the spare runs the new task directly, and the worker resumes
 * when that task has ended. A tree of tasks thus runs depth first, with a thread for each level.
 * Running the oldest task instead would free one place, but that task might submit many more.
 *
 * <p>In an ordered pool the spare has to run the oldest task. There the worker may use one place
 * beyond the capacity, so that other submitters do not take the room that it makes. A spare may use
 * many extra places, since each submission would otherwise cost a thread.
 */
public final class RoomWait extends Wait {
  private static final int EXTRA_PLACES_OF_SPARE = 1_000_000;

  /**
   * The worker stops lending after this long without progress: no spare can be started, or its
   * spare is in an untimed wait, perhaps for the worker.
   */
  private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** How long the worker waits for the new task to end, since the task may run for ever. */
  private static final long RUN_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Runnable entry;
  private final long deadline;
  private final BooleanSupplier giveUp;
  private final long startedAt = System.nanoTime();

  /** Whether the task belongs to a bulk call, which will wait for the task in any case. */
  private final boolean inBulk;

  /** Set by the worker. Cleared by the spare to take a task, or by the worker to withdraw it. */
  private final AtomicBoolean offered = new AtomicBoolean();

  // Used by the worker only.
  private boolean stuck;
  private boolean mayRefuse;

  RoomWait(Parent parent, Runnable entry, long deadline, BooleanSupplier giveUp) {
    super(parent, null, NO_CHILD, deadline != Deadline.FOREVER);
    this.entry = entry;
    this.deadline = deadline;
    this.giveUp = giveUp;
    SubmittedFuture<?> submitted = QueuedTask.submittedOf(entry);
    this.inBulk = submitted != null && submitted.group != null;
    // A queue that does not count idle workers cannot say which workers are still blocked in it.
    // There the worker waits once before it refuses, which gives the others time to leave.
    this.mayRefuse = waits.queue.countsIdleWorkers();
  }

  /**
   * A worker that has been given room may not have woken yet. The queue is checked for this case
   * only where a wrong answer would refuse a task.
   */
  @Override
  boolean isPending() {
    return (waits.lendsSlots && waits.queue.countsIdleWorkers())
        || Thread.currentThread() == parent.thread
        || waits.queue.isWaitingForRoom(parent.thread);
  }

  /** Returns whether the worker should make room itself, with an extra place or a spare. */
  public boolean shouldMakeRoom() {
    return canLend() && (inBulk ? parent.spare == null : waits.allBlocked());
  }

  private boolean canLend() {
    stuck |= parent.spare != null && isStuckFor(STUCK_NANOS);
    PoolFuture<?> future = QueuedTask.futureOf(entry);
    return waits.lendsSlots
        && !stuck
        && parent.loans < Worker.MAX_LOANS
        && (future == null || future.nanosUntilDue() <= 0)
        && (!waits.keepsOrder || deadline == Deadline.FOREVER);
  }

  /** In an ordered pool, tries to queue the task beyond the capacity. */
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
      waits.wakeRoomWaitsIfAllBlocked();
      long start = System.nanoTime();
      do {
        parent.awaitSpare(() -> offered.get() || parent.spare != null, sliceNanos());
        stuck = isStuckFor(STUCK_NANOS);
      } while (!offered.get() && parent.spare != null && mayWait(System.nanoTime() - start));
    } finally {
      taken = !offered.getAndSet(false);
    }
    return taken && !waits.keepsOrder;
  }

  /** The slice grows with the wait, or a long chain of polling threads would keep the CPUs busy. */
  private long sliceNanos() {
    long slice = Math.min((System.nanoTime() - startedAt) / 4, RUN_NANOS / 2);
    return Math.min(Math.max(slice, NestedWaits.SLICE_NANOS), Deadline.remainingNanos(deadline));
  }

  private boolean mayWait(long waitedNanos) {
    // A bulk call does not wait, since it has more tasks to submit for the other workers.
    return !stuck
        && !Deadline.isOver(deadline)
        && (waits.keepsOrder || (!inBulk && waitedNanos < RUN_NANOS && !giveUp.getAsBoolean()));
  }

  /** If no thread could ever make room, ends the wait and returns the reason; otherwise null. */
  public @Nullable String tryBreakDeadlock() {
    if (!mayRefuse || canLend()) {
      return null;
    }
    synchronized (waits) {
      if (!waits.allBlocked()) {
        return null;
      }
      parent.announced = null; // It no longer counts as blocked, so the others go on waiting.
    }
    return "its own worker would wait for room that no other worker can make"
        + (parent.loans < Worker.MAX_LOANS ? "" : ", " + NestedWaits.TOO_DEEP);
  }

  /** Blocks for room in the queue, but only while some other thread could still make room. */
  public boolean offerWaiting(BooleanSupplier poolChanged) {
    mayRefuse = waits.queue.countsIdleWorkers() || waits.allBlocked();
    if (inBulk && canLend()) {
      // Poll, since nothing wakes the worker when its spare returns and it may lend again.
      long nanos = Math.min(Deadline.remainingNanos(deadline), NestedWaits.SLICE_NANOS);
      return parent.spare != null && waits.queue.offerWaiting(entry, nanos, poolChanged);
    }
    BooleanSupplier stop = () -> poolChanged.getAsBoolean() || waits.allBlocked();
    waits.waitingForRoom.incrementAndGet();
    try {
      return waits.queue.offerWaiting(entry, Deadline.remainingNanos(deadline), stop);
    } finally {
      waits.waitingForRoom.decrementAndGet();
    }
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
