package dev.millrace.engine.nested;

import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.Worker;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.List;
import java.util.ListIterator;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One run of a task that has submitted to its own pool or waited for it: its children, what it
 * waits for, and the spare thread that has its slot. It is created when first needed, so other
 * tasks have none.
 *
 * <p>Its thread pushes new children on a stack, with no lock. Whoever needs them moves them to a
 * list that the monitor guards. That monitor may be held while taking the one of the slot's lender.
 */
final class Parent implements Worker.TaskScope {
  private static final int MIN_PRUNE_INTERVAL = 64;
  private static final AtomicReferenceFieldUpdater<Parent, Child> NEWEST =
      AtomicReferenceFieldUpdater.newUpdater(Parent.class, Child.class, "newest");

  final SpareThreads spares;
  final Worker worker;
  final Thread thread = Thread.currentThread();

  /** How many threads have lent this task's slot on: 0 on a worker, 1 on its spare, and so on. */
  final int loans;

  /** How many running ancestors it has, on whatever threads. {@link SpareThreads} may raise it. */
  int depth;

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

  /** Whether the {@link WaitDetector}, which alone uses this, found it parked at its last scan. */
  boolean wasParked;

  private volatile @Nullable Child newest;

  /** Its thread's own. */
  private int addsUntilPrune = MIN_PRUNE_INTERVAL;

  /** The newest child that has been moved to the list. */
  private @Nullable Child lastListed;

  /** Oldest first; null until it is needed. */
  private @Nullable List<Child> listed;

  Parent(SpareThreads spares, Worker worker) {
    Parent lender = lenderOf(worker);
    this.spares = spares;
    this.worker = worker;
    this.loans = lender == null ? 0 : lender.loans + 1;
    this.depth = depthOfNew(worker);
  }

  /** Returns the parent that a worker's current task is, if it is one. */
  static @Nullable Parent of(Worker worker) {
    return (Parent) worker.scope();
  }

  /** Returns the parent whose slot a spare has. */
  private static @Nullable Parent lenderOf(Worker worker) {
    return worker.spare instanceof SpareThreads.Spare spare ? spare.lender : null;
  }

  /** Returns whether a worker's task is known to be waiting for the pool. */
  static boolean isInWait(Worker worker) {
    Parent parent = of(worker);
    return parent != null && parent.currentWait() != null;
  }

  /** Returns the {@link #depth} of the task that a worker runs, parent or not. */
  static int depthOf(Worker worker) {
    Parent own = of(worker);
    return own != null ? own.depth : depthOfNew(worker);
  }

  private static int depthOfNew(Worker worker) {
    Parent lender = lenderOf(worker);
    if (lender != null) {
      return lender.depth + 1;
    }
    Child child = Child.of(worker.entry());
    return child == null || child.parent.ended ? 0 : child.parent.depth + 1;
  }

  @Override
  public @Nullable Worker borrower() {
    SpareThreads.Spare lent = spare;
    return lent == null ? null : lent.worker;
  }

  /** Returns what it is waiting for at present, if anything. */
  @Nullable Wait currentWait() {
    Wait own = announced;
    Wait wait = own != null ? own : detected;
    return wait != null && !ended && wait.isPending() ? wait : null;
  }

  /**
   * Returns whether its slot is in use by a task that is neither blocked nor in an untimed wait.
   */
  boolean isSpareMoving() {
    Worker last = worker.innermost();
    Thread user = last == worker ? null : last.thread.get();
    Thread.State state = user == null ? null : user.getState();
    return last.isActive()
        && (state == Thread.State.RUNNABLE || state == Thread.State.TIMED_WAITING);
  }

  /** For its own thread. */
  void add(Child child) {
    child.older = newest;
    NEWEST.lazySet(this, child);
    if (--addsUntilPrune == 0) {
      addsUntilPrune = MIN_PRUNE_INTERVAL;
      addsUntilPrune += prune();
    }
  }

  /** Forgets the children that have left the queue, and returns how many have not. */
  private synchronized int prune() {
    List<Child> children = children();
    children.removeIf(child -> !child.isQueued());
    return children.size();
  }

  @SuppressWarnings("JdkObsolete") // Children leave from anywhere, mostly near the front.
  private List<Child> children() {
    if (listed == null) {
      listed = new LinkedList<>();
    }
    Child top = newest;
    ListIterator<Child> end = listed.listIterator(listed.size());
    for (Child child = top; child != null && child != lastListed; ) {
      if (child.isQueued()) {
        end.add(child);
        end.previous();
      }
      Child older = child.older;
      child.older = null;
      child = older;
    }
    lastListed = top;
    return listed;
  }

  /** Returns the oldest child that is due and passes a test. */
  synchronized @Nullable Child firstDue(Predicate<QueuedTask> wanted) {
    for (Iterator<Child> all = children().iterator(); all.hasNext(); ) {
      Child child = all.next();
      QueuedTask entry = child.entry;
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
   * them: a stage's next step is submitted by the step before. It returns once the slot is free.
   */
  @Override
  public void taskEnded() {
    ended = true;
    try {
      Parent lender = lenderOf(worker);
      if (lender != null) {
        passChildrenTo(lender);
      }
    } finally {
      if (spare != null) {
        spares.waits.reclaimSlot(this);
      }
    }
  }

  private synchronized void passChildrenTo(Parent lender) {
    if (prune() > 0) {
      lender.adopt(children());
    }
    listed = null;
  }

  private synchronized void adopt(List<Child> orphans) {
    List<Child> children = children();
    children.addAll(orphans);
    while (!children.isEmpty() && !children.get(0).isQueued()) {
      children.remove(0);
    }
  }
}
