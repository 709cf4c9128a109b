package dev.millrace.engine;

import dev.millrace.engine.Crew.Start;
import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.ContextPropagator.Snapshot;
import dev.millrace.task.TaskFuture;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds a new task its place: an idle worker, a new thread or the queue.
 *
 * <p>In a pool at full size with room in its queue, that is one compare-and-set between two reads
 * of the run state. Everything else is a slow path.
 */
public final class Admission {
  private final Engine engine;
  private final RunState state;
  private final Crew crew;
  private final TaskQueue queue;
  private final @Nullable ContextPropagator propagator;

  /** By priority, the oldest task can be anywhere, so each must know its age. */
  private final boolean stampsAll;

  /** Zero for none. Written by {@link Tuning}. */
  volatile long queueTimeoutNanos;

  /** False in a scheduler, where every task must wait in the queue until it is due. */
  private final boolean startsAtOnce;

  Admission(Engine engine, Setup setup) {
    this.engine = engine;
    this.state = engine.state;
    this.crew = engine.crew;
    this.queue = engine.queue;
    this.propagator = Contexts.combine(setup.propagators);
    this.queueTimeoutNanos = setup.queueTimeoutNanos;
    this.stampsAll = setup.byPriority && Timings.ON;
    this.startsAtOnce = setup.queueKind != Setup.QueueKind.TIMERS;
  }

  /** Accepts a task, or applies the overload policy to it. */
  public void execute(Runnable task) {
    SubmittedFuture<?> future = futureBehind(task);
    if (future != null && future != task && !engine.safeChoices) {
      engine.pairing.remember(task, future); // The user's queue must hold the task itself.
    }
    admit(task, future, false);
  }

  /** Returns the future of this pool that a task is or wraps, if any. */
  @Nullable SubmittedFuture<?> futureBehind(Runnable task) {
    Objects.requireNonNull(task, "task");
    engine.decorators.arrived(task);
    if (task instanceof SubmittedFuture<?> future && future.engine == engine) {
      return future;
    }
    SubmittedFuture<?> inside = engine.pairing.claimFutureInside(task, engine);
    return inside == null && engine.safeChoices ? engine.decorators.futureInFirstArrival() : inside;
  }

  /** Accepts a task that completes the given future, if any. */
  void admit(Runnable task, @Nullable PoolFuture<?> future, boolean periodic) {
    Runnable entry = task;
    boolean admitted;
    try {
      entry = wrapIfNeeded(task, future, periodic);
      admitted = tryAdmit(entry, future);
    } catch (Throwable refusal) {
      engine.overflow.countRefusal(entry);
      throw refusal;
    }
    if (!admitted) {
      engine.overflow.handle(entry, future);
    }
    HandlerCall.taskArrived(queue.view(), task);
    boolean hasDeadline = false;
    if (entry instanceof Envelope envelope) {
      hasDeadline = envelope.deadline != null;
      if (envelope.ticket instanceof Child child) {
        child.parent.add(child);
      }
      // Refused tasks do not count, or in an overload the few that get in would not be timed.
      if (admitted && envelope.weight > 0) {
        engine.timings.arrivals.took(envelope.arrival);
      }
    }
    if (future != null && (hasDeadline || future.submitted() instanceof SuppliedFuture)) {
      removeIfExpired(entry, future);
    }
  }

  /** A deadline that passed before the entry was queued found nothing to remove. */
  private void removeIfExpired(Runnable entry, PoolFuture<?> future) {
    SubmittedFuture<?> submitted = future.submitted();
    boolean stays = submitted != null && submitted.staysQueued();
    if (!stays && future.outcome() == Count.FAILED && takeBack(entry)) {
      engine.figures.count(Count.FAILED);
      engine.departures.cancel(entry);
    }
  }

  private Runnable wrapIfNeeded(Runnable task, @Nullable PoolFuture<?> future, boolean periodic) {
    Snapshot context = propagator != null && !periodic ? Contexts.capture(propagator) : null;
    AgentContext agentContext =
        AgentContext.PRESENT
            ? AgentContext.capture(future == null ? task : future.task(), periodic)
            : null;
    long timeout = queueTimeoutNanos;
    QueueDeadline deadline = timeout == 0 ? null : new QueueDeadline(engine, future, timeout);
    int weight = engine.timings.stampsArrivals ? engine.timings.arrivals.draw() : 0;
    Child child = periodic ? null : engine.nestedWaits.newChild();
    boolean watched =
        future == null && task instanceof TaskFuture && queue instanceof ChannelTaskQueue;
    Ticket ticket = child == null && watched ? new Ticket() : child;
    boolean hidesFuture = future != null && future != task;
    boolean stamped = weight > 0 || stampsAll;
    boolean wraps =
        stamped
            || context != null
            || agentContext != null
            || deadline != null
            || ticket != null
            || (hidesFuture && (engine.safeChoices || !startsAtOnce));
    Runnable entry =
        wraps
            ? new Envelope(task, future, context, agentContext, deadline, ticket, weight, stamped)
            : task;
    if (future != null && entry != future) {
      future.travelsAs(entry);
    }
    if (child != null) {
      child.entry = (Envelope) entry;
    }
    if (ticket != null && watched) {
      ticket.watch(engine, (TaskFuture<?>) task, entry);
    }
    if (deadline != null) {
      deadline.arm();
    }
    return entry;
  }

  /** Returns false if the pool is full or shut down. If it throws, the task will never run. */
  boolean tryAdmit(Runnable entry, @Nullable PoolFuture<?> future) {
    long word = state.word();
    Sizes sizes = crew.sizes();
    if (!onlyQueues(word)) {
      return tryAdmitSlowly(entry, future, word, sizes, false);
    }
    if (!queue.offer(entry, future)) {
      return tryAdmitSlowly(entry, future, word, sizes, true);
    }
    return onlyQueues(state.word()) || confirm(entry, false);
  }

  /**
   * Returns whether a task need only be queued: the pool is running, is owed no worker, and its
   * sizer does not ask to hear of the task.
   *
   * <p>The last two share one comparison on purpose. The sizer asks after each of its samples, so
   * the JIT compiler has seen that branch taken, and keeps its code when the limit rises.
   */
  private boolean onlyQueues(long word) {
    return RunState.stateOf(word) == RunState.RUNNING
        && RunState.workersOf(word) >= Math.max(crew.owedWorkers(), engine.sizer.alertBelow());
  }

  /** Goes on from a word and sizes that were read before any offer. */
  private boolean tryAdmitSlowly(
      Runnable entry, @Nullable PoolFuture<?> future, long word, Sizes sizes, boolean queueFull) {
    if (RunState.workersOf(word) == 0) {
      StackGuard.checkForSlowPath(); // Nobody would run a task that is queued and then forgotten.
    }
    while (RunState.stateOf(word) == RunState.RUNNING) {
      int eagerLimit = crew.eagerLimit();
      Start start = Start.NO_ROOM;
      if (RunState.workersOf(word) < eagerLimit && startsAtOnce) {
        if (crew.isThreadsFirst() && queue.handOff(entry, future)) {
          return state.isRunning() || !takeBack(entry);
        }
        start = crew.start(entry, eagerLimit);
        if (start == Start.STARTED) {
          return true;
        }
      }
      if (!queueFull && queue.offer(entry, future)) {
        return confirm(entry, start == Start.NO_THREAD);
      }
      if (!startsAtOnce || start == Start.NO_THREAD) {
        return false;
      }
      start = crew.start(entry, crew.sizes().limit());
      // "Full" needs a pool at its maximum both before and after the offer. If it got there only
      // meanwhile, one of its workers may be idle by now.
      if (start != Start.NO_ROOM || RunState.settledOf(word) >= sizes.limit()) {
        return start == Start.STARTED;
      }
      word = state.word();
      sizes = crew.sizes();
      queueFull = false;
    }
    return false;
  }

  /**
   * Makes sure that an entry that was just queued will run, or else takes it back.
   *
   * <p>The offer was a full fence. So if the pool is still running, whoever shuts it down will see
   * the entry; and if it has its workers, whichever of them retires will.
   */
  boolean confirm(Runnable entry, boolean startJustFailed) {
    long word = state.word();
    if (RunState.stateOf(word) != RunState.RUNNING && takeBack(entry)) {
      return false;
    }
    if (startJustFailed) {
      crew.retryLater(); // The retry that the failure asked for may have found the queue empty.
    } else if (crew.isShort(word)) {
      try {
        if (startsAtOnce) {
          crew.startOwed(0, Integer.MAX_VALUE);
        } else {
          crew.startIfShort(); // Below the core size, each timer brings a thread.
        }
      } catch (Throwable failure) {
        crew.retryLater();
        if (state.workers() == 0 && takeBack(entry)) {
          throw failure;
        }
      }
    } else {
      engine.sizer.taskQueued();
    }
    return true;
  }

  private boolean takeBack(Runnable entry) {
    StackGuard.checkForSection();
    engine.lifecycle.hold(); // A periodic task that has run already is put back again.
    try {
      return queue.takeBack(entry);
    } finally {
      engine.lifecycle.release();
    }
  }
}
