package dev.millrace.engine.nested;

import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import java.util.concurrent.Delayed;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Something that a {@link Parent} waits for. It decides which queued task a spare thread runs next
 * on that parent's behalf: the one that is awaited, if that is known, and otherwise a child. In a
 * pool that promises order it is always the head of the queue.
 */
class Wait {
  static final Predicate<QueuedTask> ANY_CHILD = entry -> true;

  final Parent parent;
  final NestedWaits waits;
  private final @Nullable PoolFuture<?> task;
  private final Predicate<QueuedTask> children;
  private final BooleanSupplier isPending;

  /** Set by the detector when every thread waits, so that this wait will not end by itself. */
  private volatile boolean widened;

  /** Whether it is in line for a spare. Written under the monitor of {@link SpareThreads}. */
  volatile boolean inLine;

  /** Guarded by that same monitor; 0 until it is first asked for. */
  private long firstSeen;

  /** The wait that this one interrupts, as from a callback. */
  private @Nullable Wait outer;

  /**
   * Creates a wait.
   *
   * @param task the task that must end first, if one is known
   * @param children the children that may have to end after that
   * @param isPending whether the wait goes on, although its thread may not have woken yet
   */
  Wait(
      Parent parent,
      @Nullable PoolFuture<?> task,
      Predicate<QueuedTask> children,
      BooleanSupplier isPending) {
    this.parent = parent;
    this.waits = parent.spares.waits;
    this.task = task;
    this.children = children;
    this.isPending = isPending;
  }

  /** Announces it, for the parent's own thread. */
  final void begin() {
    parent.worker.unmarkIdle(true); // In a hook or a callback it may count as idle already.
    outer = parent.announced;
    parent.announced = this;
  }

  public final void end() {
    parent.announced = outer;
    parent.spares.forget(this);
  }

  final boolean isPending() {
    return isPending.getAsBoolean();
  }

  final long nanosSinceFirstSeen(long now) {
    firstSeen = firstSeen == 0 ? now : firstSeen;
    return now - firstSeen;
  }

  /**
   * Lets any child run, since the awaited task may be waiting for one; and for a stage the task of
   * any other stage, since it may depend on one that somebody else has submitted.
   */
  final void widen() {
    widened = true;
  }

  /** Returns whether an entry is the task of a {@code CompletableFuture}, ours or not. */
  static boolean completesStage(QueuedTask entry) {
    return entry.completesForeignStage() || entry.isHidden();
  }

  private boolean takesOthersTasks() {
    return widened && children == ANY_CHILD && parent.announced == this && awaited() == null;
  }

  /** Returns whether {@link #claim} is likely to find a task. */
  boolean hasWork() {
    PoolFuture<?> awaited = awaited();
    if (awaited != null && isQueued(awaited)) {
      return true;
    }
    return nextChild() != null || (takesOthersTasks() && waits.queue.hasDue());
  }

  /** Removes the next task to run from the queue. Returns null if there is none. */
  @Nullable Runnable claim() {
    if (waits.keepsOrder) {
      return hasWork() ? waits.queue.removeOldest(null) : null;
    }
    Runnable entry = claimOwn();
    return entry == null && takesOthersTasks()
        ? waits.queue.removeOldest(queued -> completesStage(waits.wrappers.inspect(queued)))
        : entry;
  }

  /** Removes the awaited task or a child from the queue, whatever is ahead of it. */
  final @Nullable Runnable claimOwn() {
    PoolFuture<?> awaited = awaited();
    if (awaited != null) {
      Runnable entry = awaited.entry();
      if (awaited.nanosUntilDue() <= 0 && waits.queue.remove(entry, awaited)) {
        return entry;
      }
    }
    for (Child child = nextChild(); child != null; child = nextChild()) {
      Runnable entry = child.remove(waits.queue);
      if (entry != null) {
        return entry;
      }
    }
    return null;
  }

  /** Returns how long until the awaited task is due, if it is a queued timer. */
  final long nanosUntilWork() {
    PoolFuture<?> awaited = awaited();
    return awaited instanceof Delayed && awaited.container() != null
        ? awaited.nanosUntilDue()
        : Long.MAX_VALUE;
  }

  private @Nullable PoolFuture<?> awaited() {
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
    // While the awaited task runs elsewhere, the parent could resume beside any other child.
    if (widened && !waits.keepsOrder) {
      return parent.firstDue(ANY_CHILD);
    }
    return awaited() == null ? parent.firstDue(children) : null;
  }
}
