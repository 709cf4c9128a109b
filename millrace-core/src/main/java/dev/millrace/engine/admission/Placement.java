package dev.millrace.engine.admission;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.nested.RoomWait;
import dev.millrace.engine.queue.PoolQueue;
import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.report.Timings;
import dev.millrace.engine.sizing.Sizer;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.LaneWorkers;
import dev.millrace.engine.worker.WorkerPool;
import dev.millrace.engine.worker.WorkerPool.StartResult;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.limit.QueueDelay;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.policy.Growth;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives an entry to an idle worker, a new thread or the queue. If all three fail, it can wait for
 * room, or build the exception that refuses the task.
 *
 * <p>In a pool at full size with room in its queue, placing is one compare-and-set between two
 * reads of the run state. Everything else is a slow path.
 */
public final class Placement {
  private static final long MAX_DELAY_SLICE_NANOS = 20_000_000;

  private final LiveConfig config;
  private final RunState state;
  private final TerminationGuard guard;
  private final Maintenance maintenance;
  private final SubmitterQueue queue;

  /** The same queue without its lanes, which saves the fast path an indirection. */
  private final SubmitterQueue plain;

  private final WorkerPool workers;
  private final Sizer sizer;
  private final NestedWaits nestedWaits;
  private final WorkerRegistry registry;

  /** Set once, before the first task of a lane is made. */
  private volatile @Nullable LanePlacement lanes;

  /** Made when a task first arrives under a {@code maxQueueDelay}. In a race, either will do. */
  private volatile @Nullable QueueDelay delay;

  /** Made for the first refusal. In a race, either will do. */
  private volatile @Nullable Refusals refusals;

  public Placement(
      LiveConfig config,
      RunState state,
      TerminationGuard guard,
      Maintenance maintenance,
      SubmitterQueue queue,
      WorkerPool workers,
      Sizer sizer,
      NestedWaits nestedWaits,
      WorkerRegistry registry) {
    this.config = config;
    this.state = state;
    this.guard = guard;
    this.maintenance = maintenance;
    this.queue = queue;
    this.plain = queue instanceof PoolQueue both ? both.plain() : queue;
    this.workers = workers;
    this.sizer = sizer;
    this.nestedWaits = nestedWaits;
    this.registry = registry;
  }

  public void attach(LaneRegistry laneRegistry, LaneWorkers laneWorkers) {
    lanes =
        new LanePlacement(
            laneRegistry, state, maintenance, queue, workers, laneWorkers, nestedWaits, this);
  }

  LanePlacement lanes() {
    return Objects.requireNonNull(lanes);
  }

  /**
   * Returns false if the pool is full or shut down. If it throws, the task will never run, unless
   * the stack overflowed after the task was queued.
   */
  public boolean tryPlace(Runnable entry) {
    LaneTask inLane = LaneTask.of(entry);
    if (inLane != null) {
      return lanes().tryPlace(inLane);
    }
    long word = state.word();
    PoolConfig seen = config.get();
    if (!canJustQueue(word, seen)) {
      return tryPlaceSlowly(entry, word, seen);
    }
    if (isTooSlow(entry, seen) || !plain.offer(entry)) {
      return tryGrow(entry, word, seen);
    }
    return canJustQueue(state.word(), config.get()) || recheck(entry, false);
  }

  /**
   * Returns whether a task need only be queued: the pool is running, it needs no worker, and the
   * sizer has not asked to be notified.
   *
   * <p>The last two share one comparison. The sizer asks after each sample, so the JIT compiler has
   * seen that branch taken, and does not deoptimize when the limit rises.
   */
  private boolean canJustQueue(long word, PoolConfig seen) {
    return RunState.stateOf(word) == RunState.RUNNING
        && RunState.workersOf(word) >= Math.max(seen.requiredWorkers(), sizer.alertBelow());
  }

  /** Returns whether a new task can expect to wait longer than {@code maxQueueDelay}. */
  private boolean isTooSlow(Runnable entry, PoolConfig seen) {
    return seen.maxQueueDelayNanos != 0 && !admits(entry, seen);
  }

  private boolean admits(Runnable entry, PoolConfig seen) {
    QueueDelay known = delay;
    if (known == null) {
      known = new QueueDelay(this::plainTasksRun);
      delay = known;
    }
    // At a high rate, the sampled tasks are enough to notice an excess. Only those are wrapped.
    boolean unsampled = Timings.ON && queue.countsIdleWorkers() && !(entry instanceof QueuedTask);
    if (unsampled && !known.isAbove()) {
      return true;
    }
    // Workers above a self-sizing limit end before any takes a task, and show that this is no
    // burst.
    int surplus = seen.autoSize ? Math.max(state.workers() - seen.limit, 0) : 0;
    long ahead = queue.plainBacklog();
    boolean inTime = known.admits(ahead < 0 ? ahead : ahead + surplus, seen.maxQueueDelayNanos);
    return (inTime && !(surplus > 0 && known.isAbove())) || sizer.isAboutToGrow();
  }

  private long plainTasksRun() {
    Lanes all = queue.lanes();
    return registry.completed() - (all == null ? 0 : all.ranOnWorkers());
  }

  private boolean tryPlaceSlowly(Runnable entry, long word, PoolConfig seen) {
    if (RunState.stateOf(word) != RunState.RUNNING) {
      return false;
    }
    if (RunState.workersOf(word) == 0) {
      StackGuard.checkForSlowPath(); // Nobody would run a task that is queued and then forgotten.
    }
    StartResult start = StartResult.AT_LIMIT;
    // In a scheduler, every task must wait in the queue until it is due.
    if (RunState.workersOf(word) < seen.eagerLimit && !config.traits.isScheduler()) {
      // A worker with virtual threads is idle only at the end of a task, where a callback may
      // block.
      if (seen.growth == Growth.THREADS_FIRST && !seen.virtualThreads && queue.handOff(entry)) {
        return state.isRunning() || !takeBack(entry);
      }
      start = workers.start(entry, seen.eagerLimit);
      if (start == StartResult.STARTED) {
        return true;
      }
    }
    if (!isTooSlow(entry, seen) && queue.offer(entry)) {
      return recheck(entry, start == StartResult.NO_THREAD);
    }
    return start != StartResult.NO_THREAD && tryGrow(entry, word, seen);
  }

  /** Starts a worker for an entry that the queue refused after the word and config were read. */
  private boolean tryGrow(Runnable entry, long word, PoolConfig seen) {
    if (config.traits.isScheduler()) {
      return false;
    }
    StartResult start = workers.start(entry, Integer.MAX_VALUE);
    // The pool is full only if it was at its limit both before and after the offer. If it reached
    // the limit in between, one of its workers may be idle by now.
    if (start == StartResult.AT_LIMIT && RunState.settledOf(word) < seen.limit) {
      return tryPlace(entry);
    }
    return start == StartResult.STARTED;
  }

  /**
   * Waits until the entry is in the pool, and returns true. Returns false at shutdown, at the
   * deadline, or when {@code giveUp} is true; whoever makes it true must wake the submitters.
   *
   * @throws RejectedExecutionException if no thread could ever make room
   */
  public boolean awaitPlace(Runnable entry, long deadline, BooleanSupplier giveUp) {
    LaneTask inLane = LaneTask.of(entry);
    if (inLane != null) {
      return lanes().awaitPlace(inLane, deadline, giveUp);
    }
    // Null unless the caller is one of the pool's own tasks, which could deadlock it.
    try (RoomWait wait = nestedWaits.beginRoomWait(entry, deadline, giveUp)) {
      while (true) {
        long wakeCount = queue.wakeCount();
        PoolConfig seen = config.get();
        if (!state.isRunning() || Deadline.isOver(deadline) || giveUp.getAsBoolean()) {
          return false;
        }
        if (tryPlace(entry)) {
          return true;
        }
        if (wait == null && isTooSlow(entry, seen)) {
          // No event marks the end of that. The pool's own tasks go on, or it might never end.
          long slice = Math.min(seen.maxQueueDelayNanos / 8, MAX_DELAY_SLICE_NANOS);
          LockSupport.parkNanos(this, Math.min(slice, Deadline.remainingNanos(deadline)));
          continue;
        }
        if (wait != null && wait.shouldMakeRoom()) {
          if (wait.tryExtraPlace() ? recheck(entry, false) : wait.lend()) {
            return true;
          }
          continue;
        }
        String deadlock = wait == null ? null : wait.tryBreakDeadlock();
        if (deadlock != null) {
          // The last worker to block may have made room just before.
          if (tryPlace(entry)) {
            return true;
          }
          throw refusalWhenFull(entry, deadlock + "; ");
        }
        // The queue tests this after registering the waiter, so a change is seen or wakes us.
        BooleanSupplier changed = () -> queue.wakeCount() != wakeCount || !config.isCurrent(seen);
        if (wait == null
            ? queue.offerWaiting(entry, Deadline.remainingNanos(deadline), changed)
            : wait.offerWaiting(changed)) {
          return recheck(entry, false);
        }
      }
    }
  }

  /**
   * Makes sure that an entry that was just queued will run, or else takes it back.
   *
   * <p>The offer was a full fence. So if the pool is still running, a later shutdown sees the
   * entry; and if the pool has enough workers, any worker that retires sees the entry.
   */
  private boolean recheck(Runnable entry, boolean startJustFailed) {
    if (!state.isRunning() && takeBack(entry)) {
      return false;
    }
    if (startJustFailed) {
      maintenance.requestRetry(); // The retry that the failure asked for may have found no task.
    } else {
      ensureWorkers(entry);
    }
    return true;
  }

  /** Starts the workers that the backlog needs. If there can be none, takes the entry back. */
  void ensureWorkers(Runnable entry) {
    if (workers.needsWorker()) {
      try {
        if (config.traits.isScheduler()) {
          workers.start(null, config.get().requiredWorkers()); // Each timer brings one thread.
        } else {
          workers.startForBacklog(0, Integer.MAX_VALUE);
        }
      } catch (Throwable failure) {
        maintenance.requestRetry();
        if (state.workers() == 0 && takeBack(entry)) {
          throw failure;
        }
      }
    } else {
      sizer.taskQueued();
    }
  }

  /** For an entry that only a tick is sure to start. If there can be none, takes the entry back. */
  void ensureTicks(Runnable entry) {
    try {
      maintenance.require();
    } catch (Throwable failure) {
      if (takeBack(entry)) {
        throw failure;
      }
    }
  }

  boolean takeBack(Runnable entry) {
    StackGuard.checkForSection();
    // Hold off termination: a periodic task that has already run is removed and then requeued.
    guard.hold();
    try {
      return queue.takeBack(entry);
    } finally {
      guard.release();
    }
  }

  /** Builds the exception for a full pool. The prefix is empty or ends in a semicolon. */
  RejectedExecutionException refusalWhenFull(Runnable entry, String prefix) {
    return new RejectedExecutionException(whyFull(entry, prefix));
  }

  /** Returns the message of {@link #refusalWhenFull}. */
  String whyFull(Runnable entry, String prefix) {
    return refusals().whenFull(entry, prefix, delay);
  }

  /** Returns an exception that says what happened, the pool's state, and what to do. */
  RejectedExecutionException refusal(String reason, String advice) {
    return new RejectedExecutionException(refusals().message(reason, advice));
  }

  private Refusals refusals() {
    Refusals made = refusals;
    if (made == null) {
      made = new Refusals(config, state, queue, registry);
      refusals = made;
    }
    return made;
  }
}
