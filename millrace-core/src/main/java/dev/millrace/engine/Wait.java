package dev.millrace.engine;

import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Something that a {@link Parent} waits for. It decides which queued task a spare thread runs next
 * on that parent's behalf: the one that is awaited, if that is known, and otherwise a child. In a
 * pool that promises order it is always the head of the queue.
 */
class Wait {
  static final Predicate<Envelope> ANY_CHILD = entry -> true;

  final Parent parent;
  final Engine engine;
  private final @Nullable PoolFuture<?> task;
  private final Predicate<Envelope> children;
  private final BooleanSupplier isOn;

  /** Set by the detector when every thread waits, so that this wait will not end by itself. */
  private volatile boolean widened;

  /** Whether it is in line for a spare. Written under the monitor of {@link SpareThreads}. */
  volatile boolean inLine;

  /** Guarded by that same monitor; 0 until it is first asked for. */
  private long firstSeen;

  /**
   * Creates a wait.
   *
   * @param task the task that must end first, if one is known
   * @param children the children that may have to end after that
   * @param isOn whether the wait goes on, although its thread may not have woken yet
   */
  Wait(
      Parent parent,
      @Nullable PoolFuture<?> task,
      Predicate<Envelope> children,
      BooleanSupplier isOn) {
    this.parent = parent;
    this.engine = parent.worker.engine;
    this.task = task;
    this.children = children;
    this.isOn = isOn;
  }

  final boolean isOn() {
    return isOn.getAsBoolean();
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
  static boolean completesStage(Engine engine, Runnable entry) {
    return engine.departures.strandsWaiter(entry) || engine.departures.isNeverHandedOver(entry);
  }

  private boolean takesStrangers() {
    return widened && children == ANY_CHILD && parent.announced == this && awaited() == null;
  }

  /** Returns whether {@link #claim} is likely to find a task. */
  boolean hasWork() {
    PoolFuture<?> awaited = awaited();
    if (awaited != null && isQueued(awaited)) {
      return true;
    }
    return nextChild() != null || (takesStrangers() && engine.queue.hasDue());
  }

  /** Removes the next task to run from the queue. Returns null if there is none. */
  @Nullable Runnable claim() {
    if (engine.nestedWaits.keepsOrder) {
      return hasWork() ? engine.queue.removeOldest(null) : null;
    }
    Runnable entry = claimOwn();
    return entry == null && takesStrangers()
        ? engine.queue.removeOldest(queued -> completesStage(engine, queued))
        : entry;
  }

  /** Removes the awaited task or a child from the queue, whatever is ahead of it. */
  final @Nullable Runnable claimOwn() {
    PoolFuture<?> awaited = awaited();
    if (awaited != null) {
      Runnable entry = awaited.entry();
      if (awaited.nanosUntilDue() <= 0 && engine.queue.removeEntryOf(awaited)) {
        return entry;
      }
    }
    for (Child child = nextChild(); child != null; child = nextChild()) {
      Runnable entry = child.remove(engine.queue);
      if (entry != null) {
        return entry;
      }
    }
    return null;
  }

  /** Returns how long until the awaited task is due, if it is a queued timer. */
  final long nanosUntilWork() {
    return awaited() instanceof TimedTask<?> timer && timer.container() != null
        ? timer.nanosUntilDue()
        : Long.MAX_VALUE;
  }

  private @Nullable PoolFuture<?> awaited() {
    return task == null || task.isDone() ? null : task.holder();
  }

  private boolean isQueued(PoolFuture<?> awaited) {
    Runnable entry = awaited.entry();
    Child child = Child.of(entry);
    if (child != null) {
      return child.isDue();
    }
    return awaited.container() != null
        && awaited.nanosUntilDue() <= 0
        && !engine.roster.any(worker -> worker.entry() == entry);
  }

  private @Nullable Child nextChild() {
    // While the awaited task runs elsewhere, the parent could resume beside any other child.
    if (widened && !engine.nestedWaits.keepsOrder) {
      return parent.firstDue(ANY_CHILD);
    }
    return awaited() == null ? parent.firstDue(children) : null;
  }
}
