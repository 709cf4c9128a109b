package dev.millrace.engine;

import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One run of a task that has submitted to its own pool or waited for it: its children, what it
 * waits for, and the spare thread that has its slot. It is created when first needed, so other
 * tasks have none.
 *
 * <p>The monitor guards the children. It may be taken while holding that of a spare's own parent.
 */
final class Parent {
  private static final int MIN_PRUNE_SIZE = 64;

  final Worker worker;
  final Thread thread = Thread.currentThread();

  /** How many threads have lent this task's slot on: 0 on a worker, 1 on its spare, and so on. */
  final int loans;

  /** How many running ancestors it has, on whatever threads. Raised by {@link SpareThreads}. */
  volatile int depth;

  /** The wait that its thread has announced. Written by that thread. */
  volatile @Nullable Wait announced;

  /** The wait that was seen from outside. Written by {@link WaitDetector}. */
  volatile @Nullable ParkedWait detected;

  /** Written under the monitor of {@link SpareThreads}. */
  volatile SpareThreads.@Nullable Spare spare;

  /** Set by its thread while it is parked until the spare returns. */
  volatile boolean awaitsSpare;

  /** Set by its thread when the task has ended. */
  volatile boolean ended;

  /** Whether the {@link WaitDetector}, which alone uses this, found it parked at its last look. */
  boolean wasParked;

  @SuppressWarnings("JdkObsolete") // An ArrayDeque loses its elements if it fails to grow.
  private final Deque<Child> children = new LinkedList<>();

  private int pruneSize = MIN_PRUNE_SIZE;

  Parent(Worker worker) {
    Parent lender = worker.lender();
    this.worker = worker;
    this.loans = lender == null ? 0 : lender.loans + 1;
    this.depth = depthOfNew(worker);
  }

  /** Returns the {@link #depth} of the task that a worker runs, parent or not. */
  static int depthOf(Worker worker) {
    Parent own = worker.parent();
    return own != null ? own.depth : depthOfNew(worker);
  }

  private static int depthOfNew(Worker worker) {
    Parent lender = worker.lender();
    if (lender != null) {
      return lender.depth + 1;
    }
    Child child = Child.of(worker.entry());
    return child == null || child.parent.ended ? 0 : child.parent.depth + 1;
  }

  /** Returns what it is waiting for at present, if anything. */
  @Nullable Wait currentWait() {
    Wait own = announced;
    Wait wait = own != null ? own : detected;
    return wait != null && !ended && wait.isOn() ? wait : null;
  }

  synchronized void add(Child child) {
    if (ended || !child.isQueued()) {
      return;
    }
    if (children.size() >= pruneSize) {
      children.removeIf(older -> !older.isQueued());
      pruneSize = Math.max(2 * children.size(), MIN_PRUNE_SIZE);
    }
    children.add(child);
  }

  /** Returns the oldest child that is due and passes a test. */
  synchronized @Nullable Child firstDue(Predicate<Envelope> wanted) {
    for (Iterator<Child> all = children.iterator(); all.hasNext(); ) {
      Child child = all.next();
      Envelope entry = child.entry;
      if (entry == null || !child.isQueued()) {
        all.remove();
      } else if (wanted.test(entry) && child.isDue()) {
        return child;
      }
    }
    return null;
  }

  /**
   * Ends the task. On a spare, its queued children pass to the lender, which may be waiting for
   * them: a stage's next step is submitted by the step before.
   */
  synchronized void end() {
    ended = true;
    Parent lender = worker.lender();
    try {
      while (lender != null && !children.isEmpty()) {
        lender.add(children.remove());
      }
    } finally {
      children.clear();
    }
  }
}
