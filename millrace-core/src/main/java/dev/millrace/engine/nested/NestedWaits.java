package dev.millrace.engine.nested;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.Preload;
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
import dev.millrace.internal.support.Spinner;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a builder's pool from deadlocking when its workers wait for its own queued tasks.
 *
 * <p>A worker remembers the tasks that its present task gives to the pool, as the children of a
 * {@link Parent}. While it waits and they are queued, it lends its slot to one of the {@link
 * SpareThreads}, which runs them. A child thus sees none of its parent's thread-locals or locks,
 * and a pool of N has N tasks under way.
 *
 * <p>A wait on one of the pool's futures announces itself here, and so does one for room. The
 * {@link WaitDetector} sees all others from outside.
 */
public final class NestedWaits {
  public static final String TOO_DEEP = "waits are nested past the limit of " + Worker.MAX_LOANS;

  /** How often a parent that cannot lend yet checks again. */
  public static final long SLICE_NANOS = 10_000_000;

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
  final DeadlockCheck deadlocks;
  final boolean lendsSlots;

  /** Whether tasks must start in order, and never run at the same time. */
  final boolean keepsOrder;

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
      TaskCompletion completion,
      DeadlockCheck deadlocks) {
    this.config = config;
    this.state = state;
    this.threadStarter = threadStarter;
    this.queue = queue;
    this.registry = registry;
    this.workers = workers;
    this.factory = factory;
    this.wrappers = wrappers;
    this.completion = completion;
    this.deadlocks = deadlocks;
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
        ParkedWait.class,
        ParkedWait.Effect.class,
        SpareThreads.class);
    Preload.beforeFirstUse(WaitDetector.class.getNestMembers());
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

  /** Returns the entry of a new task as a child of the calling task, or null if it is none. */
  public @Nullable QueuedTask newChild(Runnable task, @Nullable PoolFuture<?> future) {
    Parent parent = lendsSlots ? currentParent() : null;
    if (parent == null) {
      return null;
    }
    QueuedTask entry = new QueuedTask(task, future);
    entry.listener = new Child(parent, entry);
    return entry;
  }

  /**
   * Announces that the calling task waits for room. Returns null if it is not one of the pool's.
   */
  public @Nullable RoomWait beginRoomWait(
      Runnable entry, Deadline deadline, BooleanSupplier giveUp) {
    Parent parent = currentParent();
    if (parent == null) {
      return null;
    }
    RoomWait wait = new RoomWait(parent, entry, deadline, giveUp);
    wait.begin();
    return wait;
  }

  /** One maintenance tick. */
  public void tick(boolean progressed) {
    SpareThreads known = spares;
    if (known != null && lendsSlots) {
      known.detector.tick(progressed, System.nanoTime());
    }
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
      spinWhile(isPending, false);
      return blocker.block(nanos);
    }
    Wait wait = new Wait(parent, task, children == null ? Wait.ANY_CHILD : children, isPending);
    Deadline deadline = new Deadline(nanos);
    wait.begin();
    try {
      // At first, an idle worker is given the chance to take the task in the ordinary way.
      long slice = queue.hasIdleWorker() ? SLICE_NANOS : lend(wait);
      spinWhile(isPending, parent.spare != null);
      while (!blocker.block(Math.min(slice, deadline.remainingNanos()))) {
        if (deadline.remainingNanos() <= 0) {
          return false;
        }
        slice = lend(wait);
      }
    } finally {
      wait.end();
    }
    if (keepsOrder) {
      awaitRunningTask(parent);
    }
    return true;
  }

  /**
   * Lets the task in the parent's slot end before the parent goes on, unless it stays blocked. If
   * the wait has ended by a time-out, that task may need a lock of the parent's.
   */
  private void awaitRunningTask(Parent parent) {
    parent.spares.recall(parent);
    long movedAt = System.nanoTime();
    while (parent.spare != null
        && !Thread.currentThread().isInterrupted()
        && System.nanoTime() - movedAt < BLOCKED_NANOS) {
      pause(parent, () -> parent.spare != null, BLOCKED_NANOS / 10);
      movedAt = parent.isSpareMoving() ? System.nanoTime() : movedAt;
    }
  }

  private void spinWhile(BooleanSupplier isPending, boolean forSpare) {
    if (isPending.getAsBoolean()) {
      (forSpare ? chainSpinner : futureSpinner).spinUntil(() -> !isPending.getAsBoolean());
    }
  }

  /**
   * Lends the slot if that would help, and returns how long until the parent should check again.
   */
  private long lend(Wait wait) {
    long nanos = Deadline.FOREVER;
    if (lendsSlots && !Thread.currentThread().isInterrupted()) {
      // Before hasWork(), or a timer that fell due in between would be left to the detector.
      long untilDue = wait.nanosUntilWork();
      nanos = untilDue > 0 ? untilDue : nanos;
      if (wait.parent.loans >= Worker.MAX_LOANS) {
        refuseIfAllWait(wait);
        nanos = SLICE_NANOS;
      } else if (wait.hasWork()) {
        wait.parent.spares.lend(wait);
      }
    }
    deadlocks.check();
    return nanos;
  }

  /** A task that is nested too deep is left to the other workers, for as long as any can come. */
  private void refuseIfAllWait(Wait wait) {
    boolean anyCanCome = registry.any(worker -> !worker.isSpare() && !Parent.isInWait(worker));
    Runnable entry = anyCanCome || !wait.hasWork() ? null : wait.claimOwn();
    if (entry == null) {
      return;
    }
    PoolFuture<?> future = wrappers.futureOf(entry);
    if (future == null) {
      completion.drop(entry, TOO_DEEP);
      return;
    }
    future.failFromOutside(
        new RejectedExecutionException(
            config.traits.label() + " refused a task: " + TOO_DEEP + "."));
    completion.end(entry, future.outcome(), TaskCompletion.Disposal.CANCEL, TOO_DEEP);
  }

  /** For a parent's thread: waits while a condition holds, until a spare returns or for a time. */
  void pause(Parent parent, BooleanSupplier condition, long nanos) {
    spinWhile(condition, true);
    parent.awaitsSpare = true;
    if (condition.getAsBoolean()) {
      LockSupport.parkNanos(this, nanos);
    }
    parent.awaitsSpare = false;
  }

  /** For a parent's thread, after its task. Returns once the slot is its own again. */
  void reclaimSlot(Parent parent) {
    try {
      ParkedWait detected = parent.detected;
      if (detected != null) {
        detected.parentEnded();
      }
      parent.spares.recall(parent);
      spinWhile(() -> parent.spare != null, true);
      if (parent.spare != null && parent.worker.isMarkedIdle()) {
        parent.worker.unmarkIdle(true);
        workers.startMissingWorkers(); // For a submitter that has counted on this worker.
      }
    } finally {
      parent.awaitsSpare = true;
      while (parent.spare != null) {
        Thread.interrupted(); // It was meant for the task.
        LockSupport.park(this);
      }
    }
  }
}
