package dev.millrace.engine.nested;

import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.PermitLending;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.Worker;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One run of a task that has submitted to its own pool or waited for it: its children, what it
 * waits for, and the spare thread that has its slot. Other tasks have no such object.
 *
 * <p>The children form a linked list, oldest first. Traversal and unlinking hold the monitor and
 * never unlink the last node, so that the task's thread can usually append without locking. Lock
 * order: this monitor, and then the monitor of the parent that lent this task its slot.
 */
final class Parent implements Worker.TaskScope {
  private static final int MIN_PRUNE_INTERVAL = 64;

  /** A task resumes beside the borrower of its permit after this long. */
  private static final long BORROWER_NANOS = 1_000_000_000;

  private static final long GUESS_NANOS = 1_000_000_000;

  final SpareThreads spares;
  final Worker worker;
  final Thread thread = Thread.currentThread();

  /** How often this task's slot has been lent: 0 on a worker, 1 on its spare, and so on. */
  final int loans;

  /** The number of running ancestors, on any threads. {@link SpareThreads} may raise it. */
  int depth;

  /** The task's wait in one of the pool's own blocking methods. Written by the task's thread. */
  volatile @Nullable Wait announced;

  /** The task's wait in any other blocking method. Written by {@link WaitDetector}. */
  volatile @Nullable ParkedWait detected;

  /** Written under the monitor of {@link SpareThreads}. */
  volatile SpareThreads.@Nullable Spare spare;

  /** Set by the task's thread while it is parked until the spare returns the slot. */
  volatile boolean awaitsSpare;

  /** Set by the task's thread. A thread that later finds that thread parked sees the write. */
  private boolean ended;

  /** Whether the last scan found the thread parked. Used by {@link WaitDetector} only. */
  boolean wasParked;

  /** For how long it has been in an untimed wait with a permit. Written by the housekeeper. */
  volatile long waitedNanos;

  private @Nullable Child head;
  private @Nullable Child tail;
  private int addsUntilPrune = MIN_PRUNE_INTERVAL;

  Parent(SpareThreads spares, Worker worker) {
    Parent lender = lenderOf(worker);
    this.spares = spares;
    this.worker = worker;
    this.loans = lender == null ? 0 : lender.loans + 1;
    this.depth = depthOf(worker);
  }

  /** Returns the worker's current task as a parent, or null if it has not submitted or waited. */
  static @Nullable Parent of(Worker worker) {
    return (Parent) worker.scope();
  }

  /** Returns what a worker's task is known to be waiting for, if anything. */
  static @Nullable Wait waitOf(Worker worker) {
    Parent parent = of(worker);
    return parent == null ? null : parent.currentWait();
  }

  /** Returns the {@link #depth} of the task that a worker runs, whether or not it is a parent. */
  static int depthOf(Worker worker) {
    Parent own = of(worker);
    if (own != null) {
      return own.depth;
    }
    Parent lender = lenderOf(worker);
    if (lender != null) {
      return lender.depth + 1;
    }
    Child child = Child.of(worker.entry());
    return child == null || child.parent.ended ? 0 : child.parent.depth + 1;
  }

  private static @Nullable Parent lenderOf(Worker worker) {
    return worker.spare instanceof SpareThreads.Spare spare ? spare.lender : null;
  }

  /**
   * Returns whether a wait has lasted so long that this task's lane is taken to be deadlocked. A
   * wrong guess passes the lane's limit, so each one in a chain takes twice as long, and none is
   * made for an ordered key.
   */
  boolean mayGuess(long nanos) {
    LaneTask permit = worker.permit();
    return permit == null || (!permit.isOrdered() && nanos >= GUESS_NANOS << Math.min(loans, 20));
  }

  /** Returns the task that lent this one its slot, or else the one that submitted it. */
  @Nullable Parent ancestor() {
    Parent lender = lenderOf(worker);
    Child child = lender == null ? Child.of(worker.entry()) : null;
    return child != null ? child.parent : lender;
  }

  @Override
  public @Nullable Worker borrower() {
    SpareThreads.Spare lent = spare;
    return lent == null ? null : lent.worker;
  }

  @Nullable Wait currentWait() {
    Wait own = announced;
    Wait wait = own != null ? own : detected;
    return wait != null && wait.isPending() && !ended ? wait : null;
  }

  /** Called by the task's thread, or by its spare to pass on the children of a finished task. */
  void add(Child child) {
    // A spare starts a task only after it has been assigned and has found this thread waiting. So
    // with no spare and no wait, no other thread can append until this thread next waits.
    if (spare == null && announced == null) {
      append(child);
    } else {
      synchronized (this) {
        append(child);
      }
    }
  }

  /** Placing the child was a full fence, so whoever reads the link to it also sees its fields. */
  private void append(Child child) {
    Child previous = tail;
    tail = child;
    if (previous == null) {
      head = child;
    } else {
      previous.next = child;
    }
    if (--addsUntilPrune <= 0) {
      prune();
    }
  }

  /** The interval grows with the list, so that pruning takes amortized constant time. */
  private synchronized void prune() {
    firstDue(Wait.NO_CHILD);
    addsUntilPrune = MIN_PRUNE_INTERVAL;
    for (Child child = head; child != null; child = child.next) {
      addsUntilPrune++;
    }
  }

  /** Returns the oldest due child that passes a test, and unlinks dequeued children on the way. */
  synchronized @Nullable Child firstDue(Predicate<QueuedTask> wanted) {
    Child kept = null;
    for (Child child = head; child != null; ) {
      Child next = child.next;
      QueuedTask entry = child.entry;
      if (entry != null && wanted.test(entry) && child.isDue()) {
        return child;
      }
      if (next == null || child.isQueued()) {
        kept = child;
      } else {
        child.next = null; // Or a future that the user keeps would keep all its later siblings.
        if (kept == null) {
          head = next;
        } else {
          kept.next = next;
        }
      }
      child = next;
    }
    return null;
  }

  /** Parks the task's thread if the condition holds, until the spare returns or the time is up. */
  void awaitSpare(BooleanSupplier condition, long nanos) {
    spares.waits.spinWhile(condition, true);
    awaitsSpare = true;
    if (condition.getAsBoolean()) {
      LockSupport.parkNanos(this, nanos);
    }
    awaitsSpare = false;
  }

  /**
   * After a wait, lets a task that runs on this task's permit end. For an ordered key the time
   * limit counts only while that task is blocked, since it may need a lock that this task holds.
   */
  void awaitBorrower() {
    LaneTask permit = worker.permit();
    long since = System.nanoTime();
    boolean interrupted = false;
    while (permit != null && (permit.isOrdered() || !thread.isInterrupted())) {
      Thread borrower = PermitLending.borrowerOf(permit);
      if (borrower == null || System.nanoTime() - since >= BORROWER_NANOS) {
        break;
      }
      interrupted |= Thread.interrupted();
      Thread.State state = borrower.getState();
      if (permit.isOrdered() && state != Thread.State.WAITING && state != Thread.State.BLOCKED) {
        since = System.nanoTime();
      }
      awaitSpare(() -> PermitLending.borrowerOf(permit) != null, NestedWaits.SLICE_NANOS);
    }
    if (interrupted) {
      thread.interrupt();
    }
  }

  /** Ends the task, and returns once the worker has its slot back. */
  @Override
  public void taskEnded() {
    ended = true;
    try {
      if (spare != null) {
        reclaimSlot();
      }
    } finally {
      Parent lender = lenderOf(worker);
      if (lender != null) {
        passChildrenTo(lender);
      }
    }
  }

  private void reclaimSlot() {
    try {
      ParkedWait wait = detected;
      if (wait != null) {
        wait.parentEnded();
      }
      spares.recall(this);
      spares.waits.spinWhile(() -> spare != null, true);
      if (spare != null && worker.isMarkedIdle()) {
        worker.unmarkIdle(true);
        spares.waits.workers.startMissingWorkers(); // For a submitter that has counted on it.
      }
    } finally {
      awaitsSpare = true;
      while (spare != null) {
        Thread.interrupted(); // It was meant for the task.
        LockSupport.park(this);
      }
    }
  }

  /**
   * Moves queued children to the lender, which may be waiting for them: each step of a stage chain
   * submits the next. This task has ended and has no spare, so nothing appends to its list.
   */
  private synchronized void passChildrenTo(Parent lender) {
    for (Child child = head; child != null; child = head) {
      head = child.next;
      child.next = null;
      if (child.isQueued()) {
        lender.add(child);
      }
    }
  }
}
