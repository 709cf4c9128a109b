package dev.millrace.engine.nested;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.queue.TaskQueue;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.engine.worker.Worker;
import dev.millrace.engine.worker.WorkerFactory;
import dev.millrace.engine.worker.WorkerPool;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.wait.Spinner;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a builder's pool from deadlocking when its workers wait for its own queued tasks.
 *
 * <p>A wait for one of the pool's futures, or for room in its queue, is <em>announced</em> here.
 * The {@link WaitDetector} <em>detects</em> all others from the states of the threads.
 *
 * <p>Invariant: if all workers are in announced waits and no other can be started, each worker that
 * waits for room is lending its slot. If they cannot lend, as in a constructor's pool, one of their
 * submissions is being refused.
 */
public final class NestedWaits {
  static final String TOO_DEEP = "waits are nested past the limit of " + Worker.MAX_LOANS;

  /** How often a parent that cannot lend yet checks again. */
  static final long SLICE_NANOS = 10_000_000;

  private static final int SMALL_POOL = 256;
  private static final long POLL_NANOS_PER_WORKER = 500_000;

  /** In an ordered pool, a parent resumes anyway once its spare has been blocked for this long. */
  private static final long BLOCKED_NANOS = 1_000_000_000;

  // The rest of the package uses these too.
  final LiveConfig config;
  final RunState state;
  final HelperExecutor threadStarter;
  final TaskQueue queue;
  final WorkerRegistry registry;
  final WorkerPool workers;
  final WorkerFactory factory;
  final WrapperTracker wrappers;
  final boolean lendsSlots;

  /** Whether this is an <em>ordered</em> pool: its tasks start in order and never overlap. */
  final boolean keepsOrder;

  /**
   * A worker increments this count and then calls {@link #allBlocked}. A worker that blocks in
   * another way announces its wait and then reads this count, so one of the two sees the other.
   */
  final AtomicInteger waitingForRoom = new AtomicInteger();

  private final TaskCompletion completion;
  private final Spinner futureSpinner = new Spinner();
  private final Spinner chainSpinner = Spinner.forChain();

  /** Made for the first parent. Written under the monitor. */
  private volatile @Nullable SpareThreads spares;

  public NestedWaits(
      LiveConfig config,
      RunState state,
      HelperExecutor threadStarter,
      TaskQueue queue,
      WorkerRegistry registry,
      WorkerPool workers,
      WorkerFactory factory,
      WrapperTracker wrappers,
      TaskCompletion completion) {
    this.config = config;
    this.state = state;
    this.threadStarter = threadStarter;
    this.queue = queue;
    this.registry = registry;
    this.workers = workers;
    this.factory = factory;
    this.wrappers = wrappers;
    this.completion = completion;
    this.lendsSlots = config.traits.lendsSlots();
    this.keepsOrder = config.traits.single();
  }

  /** Returns the calling thread's task as a parent, or null if it is not one of this pool's. */
  private @Nullable Parent currentParent() {
    Worker worker = registry.currentWorker();
    if (worker == null || !worker.isActive()) {
      return null;
    }
    Parent parent = Parent.of(worker);
    if (parent == null) {
      SpareThreads known = spares;
      parent = new Parent(known != null ? known : makeSpares(), worker);
      worker.setScope(parent);
    }
    return parent;
  }

  private SpareThreads makeSpares() {
    Preload.beforeFirstUse(
        Parent.class,
        Wait.class,
        RoomWait.class,
        LaneWait.class,
        ParkedWait.class,
        ParkedWait.Effect.class,
        SpareThreads.class,
        WaitLine.class,
        WaitDetector.class);
    synchronized (this) {
      SpareThreads made = spares == null ? new SpareThreads(this) : spares;
      spares = made;
      return made;
    }
  }

  /** Returns whether the calling thread is running a task of this pool, and may lend its slot. */
  public boolean callerMayLend() {
    Worker worker = lendsSlots ? registry.currentWorker() : null;
    return worker != null && worker.isActive();
  }

  /** Returns a new task's entry as a child of the calling task, or null if it has no parent. */
  public @Nullable QueuedTask newChild(Runnable task, @Nullable PoolFuture<?> future) {
    Parent parent = lendsSlots ? currentParent() : null;
    if (parent == null) {
      return null;
    }
    QueuedTask entry = new QueuedTask(task, future);
    entry.listener = new Child(parent, entry);
    return entry;
  }

  /** Announces a wait for room. Returns null if the caller is not a task of this pool. */
  public @Nullable RoomWait beginRoomWait(Runnable entry, long deadline, BooleanSupplier giveUp) {
    Parent parent = currentParent();
    if (parent == null) {
      return null;
    }
    RoomWait wait = new RoomWait(parent, entry, deadline, giveUp);
    wait.announce();
    return wait;
  }

  /** Announces a wait for room in a lane. Returns null if the caller is not a task of this pool. */
  public @Nullable LaneWait beginLaneWait(LaneTask task, long deadline) {
    Parent parent = currentParent();
    if (parent == null) {
      return null;
    }
    boolean timed = deadline != Deadline.FOREVER;
    LaneWait wait = new LaneWait(parent, task, Objects.requireNonNull(queue.lanes()), timed);
    wait.announce();
    return wait;
  }

  /** Looks for waits that were not announced. The last call was {@code nanos} ago. */
  public void tick(boolean progressed, long nanos) {
    SpareThreads known = spares;
    if (known != null && lendsSlots) {
      known.detector.tick(progressed, nanos, System.nanoTime());
    }
  }

  /** Returns whether a worker in an announced wait is about to have a spare run a task for it. */
  public static boolean isAboutToLend(Worker worker) {
    Parent parent = Parent.of(worker);
    Wait wait = parent == null ? null : parent.announced;
    if (parent == null || wait == null) {
      return false;
    }
    Worker spare = parent.borrower();
    return spare == null ? !wait.inLine && wait.hasWork() : !spare.isActive();
  }

  public void stopIdleSpares() {
    SpareThreads known = spares;
    if (known != null) {
      known.stopIdle();
    }
  }

  /**
   * Waits, on any thread, for something that depends on the pool's tasks.
   *
   * @param task the task that must end first, if one is known
   * @param children the caller's children that may have to end after that; null for any
   */
  public boolean await(
      @Nullable PoolFuture<?> task,
      @Nullable Predicate<QueuedTask> children,
      long nanos,
      BooleanSupplier isPending,
      TaskOwner.Blocker blocker)
      throws InterruptedException {
    if (nanos <= 0) {
      return blocker.block(0);
    }
    Parent parent = keepsOrder && nanos != Deadline.FOREVER ? null : currentParent();
    if (parent == null) {
      queue.beforeWait(task, nanos);
      spinWhile(isPending, false);
      return blocker.block(nanos);
    }
    long deadline = Deadline.after(nanos);
    Wait wait = Wait.of(parent, task, children, nanos != Deadline.FOREVER, isPending);
    try (wait) {
      wait.announce();
      // An idle worker gets one slice in which to take the task before the slot is lent.
      long slice = mayLeaveToIdleWorker(parent) ? SLICE_NANOS : lend(wait);
      spinWhile(isPending, parent.spare != null);
      while (!blocker.block(Math.min(slice, Deadline.remainingNanos(deadline)))) {
        if (Deadline.remainingNanos(deadline) <= 0) {
          return false;
        }
        slice = lend(wait);
      }
    } finally {
      LaneTask permit = parent.worker.permit();
      if (permit != null && permit.isOrdered()) {
        parent.awaitBorrower();
      }
    }
    if (keepsOrder) {
      // Wait for the spare's task to end, unless it stays blocked: if this wait ended because the
      // awaited task timed out, the spare's task may need a lock that the parent holds.
      parent.spares.recall(parent);
      while (parent.spare != null
          && !Thread.currentThread().isInterrupted()
          && !wait.isStuckFor(BLOCKED_NANOS)) {
        parent.awaitSpare(() -> parent.spare != null, BLOCKED_NANOS / 10);
      }
    }
    return true;
  }

  /** No idle worker takes a task that needs the parent's own permit. */
  private boolean mayLeaveToIdleWorker(Parent parent) {
    Lanes lanes = queue.lanes();
    return queue.hasIdleWorker()
        && (lanes == null || parent.worker.permit() == null || lanes.runnable() > 0);
  }

  void spinWhile(BooleanSupplier isPending, boolean forSpare) {
    if (isPending.getAsBoolean()) {
      (forSpare ? chainSpinner : futureSpinner).spinWhile(isPending);
    }
  }

  /** Lends the slot if that would help, and returns the nanoseconds until the next check. */
  private long lend(Wait wait) {
    long nanos = Deadline.FOREVER;
    if (lendsSlots && !Thread.currentThread().isInterrupted()) {
      // Read before hasWork(), or a timer that fell due in between would wait for the detector.
      long untilDue = wait.nanosUntilWork();
      nanos = untilDue > 0 ? untilDue : nanos;
      if (wait.parent.loans >= Worker.MAX_LOANS) {
        refuseIfAllWait(wait);
        nanos = pollNanos(SLICE_NANOS);
      } else if (wait.hasWork()) {
        wait.parent.spares.lend(wait);
      }
    }
    wakeRoomWaitsIfAllBlocked();
    return nanos;
  }

  /**
   * Returns how long a waiter may sleep before it checks whether lending would help. Thousands of
   * waiters would fill the CPUs with checks, so in a large pool they leave that to the detector.
   */
  long pollNanos(long inSmallPool) {
    int size = state.workers();
    return size <= SMALL_POOL ? inSmallPool : size * POLL_NANOS_PER_WORKER;
  }

  void wakeRoomWaitsIfAllBlocked() {
    if (waitingForRoom.get() > 0 && allBlocked()) {
      queue.wakeSubmitters();
    }
  }

  /** Returns whether no worker is left that could make room in the queue. */
  boolean allBlocked() {
    return !queue.mayAddWorker()
        && !registry.any(worker -> !worker.isSpare() && !isBlocked(worker)) // Mostly a short scan.
        && registry.count(worker -> !worker.isSpare() && isBlocked(worker)) >= state.workers();
  }

  /** A lent slot is blocked if its spare is blocked, or if its lender waits for room. */
  private static boolean isBlocked(Worker worker) {
    for (Parent parent = Parent.of(worker); parent != null; ) {
      Wait wait = parent.announced;
      Worker spare = parent.borrower();
      if (wait != null && (spare == null || wait instanceof RoomWait) && wait.isPending()) {
        return true;
      }
      parent = spare == null ? null : Parent.of(spare);
    }
    return false;
  }

  /**
   * Handles a wait that is nested too deep to lend. Once all workers are waiting, it fails the
   * awaited task. If that task is unknown, it throws instead, and the children stay queued.
   */
  private void refuseIfAllWait(Wait wait) {
    if (registry.any(worker -> !worker.isSpare() && Parent.waitOf(worker) == null)
        || !wait.hasWork()) {
      return;
    }
    RejectedExecutionException refusal =
        new RejectedExecutionException(
            config.traits.label() + " refused a task: " + TOO_DEEP + ".");
    PoolFuture<?> awaited = wait.awaited();
    Runnable entry = wait.removeAwaited();
    if (awaited == null && wait.isPending()) {
      throw refusal;
    }
    if (awaited == null || entry == null) {
      return; // It has just ended, or somebody else has taken it.
    }
    awaited.failFromOutside(refusal);
    completion.end(entry, awaited.outcome(), TaskCompletion.Disposal.CANCEL, TOO_DEEP);
  }
}
