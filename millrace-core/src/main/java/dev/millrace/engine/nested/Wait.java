package dev.millrace.engine.nested;

import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.Worker;
import java.util.concurrent.Delayed;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A blocking call of a {@link Parent}. It chooses the queued task that the parent's spare runs
 * next: the awaited task if that is known, and otherwise a child. In an ordered pool it always
 * chooses the head of the queue.
 */
abstract class Wait implements AutoCloseable {
  static final Predicate<QueuedTask> ANY_CHILD = entry -> true;
  static final Predicate<QueuedTask> NO_CHILD = entry -> false;

  final Parent parent;
  final NestedWaits waits;
  private final @Nullable PoolFuture<?> task;
  private final Predicate<QueuedTask> children;

  /**
   * Set by the detector when every thread waits. Any child may then run, since the awaited task may
   * be waiting for one. A wait for a stage may also run the tasks of other submitters' stages.
   */
  volatile boolean poolIsDeadlocked;

  /** Whether this wait is in line for a spare. Written under the monitor of SpareThreads. */
  volatile boolean inLine;

  /** When a scan first saw this wait, or 0. Used by the detector's scans only. */
  private long firstSeen;

  // Used by the parent's thread only.
  private @Nullable Wait enclosing;
  private long completedBefore = -1;
  private long progressAt;

  /**
   * Creates a wait.
   *
   * @param task the task that must end first, if one is known
   * @param children the children that may have to end after that
   */
  Wait(Parent parent, @Nullable PoolFuture<?> task, Predicate<QueuedTask> children) {
    this.parent = parent;
    this.waits = parent.spares.waits;
    this.task = task;
    this.children = children;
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
  public final void close() {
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
    if (waits.keepsOrder) {
      return hasWork() ? waits.queue.removeOldest(null) : null;
    }
    Runnable entry = claimAwaited();
    while (entry == null) {
      Child child = nextChild();
      if (child == null) {
        return mayRunUnrelatedStages()
            ? waits.queue.removeOldest(queued -> completesStage(waits.wrappers.inspect(queued)))
            : null;
      }
      entry = child.remove(waits.queue);
    }
    return entry;
  }

  /** Removes and returns the awaited task if it is queued and due, whatever its position. */
  final @Nullable Runnable claimAwaited() {
    PoolFuture<?> awaited = awaited();
    if (awaited == null || awaited.nanosUntilDue() > 0) {
      return null;
    }
    Runnable entry = awaited.entry();
    return waits.queue.remove(entry, awaited) ? entry : null;
  }

  /** Returns how long until the awaited task is due, if it is a queued timer. */
  final long nanosUntilWork() {
    PoolFuture<?> awaited = awaited();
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
      return parent.firstDue(ANY_CHILD);
    }
    // While the awaited task runs elsewhere, another child could overlap the resumed parent.
    return awaited() == null ? parent.firstDue(children) : null;
  }

  private boolean mayRunUnrelatedStages() {
    return poolIsDeadlocked
        && children == ANY_CHILD
        && parent.announced == this
        && awaited() == null;
  }
}
