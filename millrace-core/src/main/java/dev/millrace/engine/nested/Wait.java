package dev.millrace.engine.nested;

import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.lane.PermitLending;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.Worker;
import dev.millrace.internal.support.IntrusiveList;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Delayed;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A blocking call of a {@link Parent}. It chooses the queued task that the parent's spare runs
 * next: the awaited task if that is known, and otherwise a child. In an ordered pool it always
 * chooses the head of the queue.
 */
abstract class Wait extends IntrusiveList.Node<Wait> implements AutoCloseable {
  static final Predicate<QueuedTask> ANY_CHILD = entry -> true;
  static final Predicate<QueuedTask> NO_CHILD = entry -> false;

  final Parent parent;
  final NestedWaits waits;
  private final @Nullable PoolFuture<?> task;
  private final Predicate<QueuedTask> children;
  private final boolean timed;

  /**
   * Set by the detector when every thread waits. Any child may then run, since the awaited task may
   * be waiting for one. A wait for a stage may also run the tasks of other submitters' stages.
   */
  volatile boolean poolIsDeadlocked;

  /** Whether this wait is in line for a spare. Written under the monitor of SpareThreads. */
  volatile boolean inLine;

  /** Its depth in the line. Boxed in advance, so that leaving the line does not allocate. */
  Integer depthInLine = 0;

  /** When a scan first saw this wait, or 0. Used by the detector's scans only. */
  private long firstSeen;

  private long startedAt;

  // Used by the parent's thread only.
  private @Nullable Wait enclosing;
  private long completedBefore = -1;
  private long progressAt;

  /**
   * Creates a wait.
   *
   * @param task the task that must end first, if one is known
   * @param children the children that may have to end after that
   * @param timed whether it has a time limit
   */
  Wait(Parent parent, @Nullable PoolFuture<?> task, Predicate<QueuedTask> children, boolean timed) {
    this.parent = parent;
    this.waits = parent.spares.waits;
    this.task = task;
    this.children = children;
    this.timed = timed;
  }

  /** Returns a wait that lasts while a condition holds. Null for {@code children} means any. */
  static Wait of(
      Parent parent,
      @Nullable PoolFuture<?> task,
      @Nullable Predicate<QueuedTask> children,
      boolean timed,
      BooleanSupplier isPending) {
    return new Wait(parent, task, children == null ? ANY_CHILD : children, timed) {
      @Override
      boolean isPending() {
        return isPending.getAsBoolean();
      }
    };
  }

  /** Returns false once the awaited event has happened, even if the thread has not woken yet. */
  abstract boolean isPending();

  /** Makes this the parent's wait until it is closed. Waits nest when a callback blocks. */
  final void announce() {
    assert Thread.currentThread() == parent.thread;
    parent.worker.unmarkIdle(true); // In a hook or a callback it may count as idle already.
    enclosing = parent.announced;
    parent.announced = this;
  }

  @Override
  public void close() {
    parent.announced = enclosing;
    parent.spares.leaveLine(this);
  }

  final long nanosSinceFirstSeen(long now) {
    firstSeen = firstSeen == 0 ? now : firstSeen;
    return now - firstSeen;
  }

  /** Returns whether the parent is still in this wait, and has not lent its slot. */
  final boolean needsSpare() {
    return parent.spare == null && parent.currentWait() == this;
  }

  /**
   * Returns whether, for the given time, no task has ended and no spare in the parent's slot has
   * been runnable or in a timed wait. The parent's thread polls this method.
   */
  final boolean isStuckFor(long nanos) {
    long now = System.nanoTime();
    long completed = waits.registry.completed();
    Worker inSlot = parent.worker.innermost();
    Thread.State state =
        inSlot != parent.worker && inSlot.isActive() ? inSlot.thread.state() : null;
    if (completed != completedBefore
        || inLine
        || state == Thread.State.RUNNABLE
        || state == Thread.State.TIMED_WAITING) {
      completedBefore = completed;
      progressAt = now;
    }
    return now - progressAt >= nanos;
  }

  /** Returns whether {@link #claim} is likely to find a task. */
  boolean hasWork() {
    PoolFuture<?> awaited = awaited();
    return (awaited != null && isQueued(awaited))
        || nextChild() != null
        || (mayRunUnrelatedStages() && waits.queue.hasDue());
  }

  /** Removes the next task to run from the queue. Returns null if there is none. */
  @Nullable Runnable claim() {
    LaneTask inLane = laneTaskOf(awaited());
    if (waits.keepsOrder && inLane == null) {
      Child child = nextChild();
      inLane = child == null ? null : LaneTask.of(child.entry);
      if (inLane == null) {
        return hasWork() ? waits.queue.removeOldest(null) : null;
      }
    }
    Runnable entry = inLane != null ? startInLane(inLane) : removeAwaited();
    while (entry == null && !waits.keepsOrder) {
      Child child = nextChild();
      if (child == null) {
        return mayRunUnrelatedStages()
            ? waits.queue.removeOldest(queued -> completesStage(waits.wrappers.inspect(queued)))
            : null;
      }
      inLane = LaneTask.of(child.entry);
      entry = inLane != null ? startInLane(inLane) : child.remove(waits.queue);
    }
    return entry;
  }

  /** Removes and returns the awaited task if it is queued and due, whatever its position. */
  final @Nullable Runnable removeAwaited() {
    PoolFuture<?> awaited = awaited();
    if (awaited == null || awaited.nanosUntilDue() > 0) {
      return null;
    }
    Runnable entry = awaited.entry();
    return waits.queue.remove(entry, awaited) ? entry : null;
  }

  /** Returns how long until it may have work that it lacks now: a timer, or a task of a lane. */
  final long nanosUntilWork() {
    PoolFuture<?> awaited = awaited();
    Lanes lanes = waits.queue.lanes();
    if (lanes != null && lanes.queued() > 0 && (awaited == null || laneTaskOf(awaited) != null)) {
      // Nothing tells a waiter when a lane has a permit again.
      return waits.pollNanos(NestedWaits.SLICE_NANOS);
    }
    return awaited instanceof Delayed && awaited.container() != null
        ? awaited.nanosUntilDue()
        : Long.MAX_VALUE;
  }

  /** Returns whether an entry is the task of a {@code CompletableFuture}, ours or not. */
  static boolean completesStage(QueuedTask entry) {
    return entry.completesForeignStage() || entry.isHidden();
  }

  /** Returns the task that must end first, or null if it is unknown or done. */
  final @Nullable PoolFuture<?> awaited() {
    return task == null || task.isDone() ? null : task.carrier();
  }

  private boolean isQueued(PoolFuture<?> awaited) {
    LaneTask inLane = laneTaskOf(awaited);
    if (inLane != null) {
      return mayStartInLane(inLane);
    }
    Runnable entry = awaited.entry();
    Child child = Child.of(entry);
    if (child != null) {
      return child.isDue();
    }
    return awaited.container() != null
        && awaited.nanosUntilDue() <= 0
        && !waits.registry.any(worker -> worker.entry() == entry);
  }

  private @Nullable Child nextChild() {
    if (poolIsDeadlocked && !waits.keepsOrder) {
      return parent.firstDue(this::mayStart);
    }
    // While the awaited task runs elsewhere, another child could overlap the resumed parent. That
    // task may also have ended since the caller found this wait pending.
    return awaited() == null && isPending()
        ? parent.firstDue(child -> children.test(child) && mayStart(child))
        : null;
  }

  private boolean mayRunUnrelatedStages() {
    return poolIsDeadlocked
        && children == ANY_CHILD
        && parent.announced == this
        && awaited() == null;
  }

  // Tasks in lanes

  private static @Nullable LaneTask laneTaskOf(@Nullable PoolFuture<?> future) {
    return future != null && future.container() instanceof LaneTask inLane ? inLane : null;
  }

  private boolean mayStart(QueuedTask child) {
    return !(child.lane instanceof LaneTask inLane) || mayStartInLane(inLane);
  }

  final boolean mayStartInLane(LaneTask wanted) {
    return PermitLending.mayStart(wanted, () -> lendersFor(wanted));
  }

  /** Called by the spare: takes a permit for the wanted task or an earlier one, if it can. */
  final @Nullable Runnable startInLane(LaneTask wanted) {
    Worker spare = Objects.requireNonNull(waits.registry.currentWorker());
    return PermitLending.start(wanted, () -> lendersFor(wanted), spare);
  }

  /**
   * Returns the permits of the parent and its ancestors, as far as each waits for the one below.
   */
  private List<LaneTask> lendersFor(LaneTask wanted) {
    List<LaneTask> permits = new ArrayList<>();
    Runnable below = wanted.entry;
    Wait wait = isPending() ? this : null;
    for (int i = 0; i < Worker.MAX_LOANS && wait != null; i++) {
      if (!(below instanceof QueuedTask needed && wait.needs(needed))) {
        break;
      }
      LaneTask permit = wait.parent.worker.permit();
      if (permit != null && wait.lendsPermit(permit)) {
        permits.add(permit);
      }
      below = wait.parent.worker.entry();
      Parent above = wait.parent.ancestor();
      wait = above == null ? null : above.currentWait();
    }
    return permits;
  }

  /** Returns whether this wait cannot end before the given task has, or is taken not to. */
  boolean needs(QueuedTask child) {
    PoolFuture<?> awaited = awaited();
    if (awaited != null) {
      return child.future == awaited;
    }
    return children == ANY_CHILD
        ? completesStage(child) && parent.mayGuess(System.nanoTime() - startedAt())
        : children.test(child);
  }

  /** Taken at the first need, since most waits have none. The lanes' lock guards it. */
  private long startedAt() {
    startedAt = startedAt == 0 ? System.nanoTime() : startedAt;
    return startedAt;
  }

  /** A timed wait may end while the borrower runs, which the tasks of an ordered key must not. */
  boolean lendsPermit(LaneTask permit) {
    return !timed || !permit.isOrdered();
  }
}
