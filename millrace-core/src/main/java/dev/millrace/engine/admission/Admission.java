package dev.millrace.engine.admission;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.kind.Kinds;
import dev.millrace.engine.lane.LaneQueue;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.queue.TaskRemoval;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.report.TaskKind.KindName;
import dev.millrace.engine.report.TaskLabels;
import dev.millrace.engine.report.TaskNotes;
import dev.millrace.engine.report.Timings;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.Contexts;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueueTimeout;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.ContextPropagator.Snapshot;
import dev.millrace.task.TaskFuture;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Wraps a new task in a {@link QueuedTask} if needed, and places it or applies the policy. */
public final class Admission {
  private final LiveConfig config;
  public final @Nullable ContextPropagator propagator;
  private final HelperExecutor deadlines;
  private final Timings timings;
  private final Kinds kinds;
  private final WrapperTracker wrappers;
  private final TaskOwner owner;
  private final TaskCompletion completion;
  private final SubmitterQueue queue;
  private final TaskRemoval removal;
  private final NestedWaits nestedWaits;
  private final Placement placement;
  private final OverloadHandler overload;

  private final PoolHooks hooks;

  /**
   * The lane for which a subclass's {@code execute} is being called; null if there is no subclass.
   */
  private final @Nullable ThreadLocal<@Nullable Route> routes;

  private static final class Route {
    final LaneQueue lane;
    final @Nullable Object key;

    Route(LaneQueue lane, @Nullable Object key) {
      this.lane = lane;
      this.key = key;
    }
  }

  public Admission(
      PoolHooks hooks,
      LiveConfig config,
      @Nullable ContextPropagator propagator,
      HelperExecutor deadlines,
      Timings timings,
      Kinds kinds,
      WrapperTracker wrappers,
      TaskOwner owner,
      TaskCompletion completion,
      SubmitterQueue queue,
      TaskRemoval removal,
      NestedWaits nestedWaits,
      Placement placement,
      OverloadHandler overload) {
    this.hooks = hooks;
    this.routes = hooks.isSubclassed() ? new ThreadLocal<>() : null;
    this.config = config;
    this.propagator = propagator;
    this.deadlines = deadlines;
    this.timings = timings;
    this.kinds = kinds;
    this.wrappers = wrappers;
    this.owner = owner;
    this.completion = completion;
    this.queue = queue;
    this.removal = removal;
    this.nestedWaits = nestedWaits;
    this.placement = placement;
    this.overload = overload;
  }

  public void execute(Runnable task) {
    PoolFuture<?> future = wrappers.arrived(Objects.requireNonNull(task, "task"), owner);
    if (routes == null || !tryAdmitRouted(routes, task, future)) {
      admit(task, future, false, null, null);
    }
  }

  private boolean tryAdmitRouted(
      ThreadLocal<@Nullable Route> current, Runnable task, @Nullable PoolFuture<?> future) {
    Route route = current.get();
    if (route == null) {
      return false;
    }
    current.remove(); // It is for the first task that the subclass passes on.
    try {
      admit(task, future, false, route.lane, route.key);
      return true;
    } catch (RejectedExecutionException refusal) {
      current.set(route); // The subclass may try again.
      throw refusal;
    }
  }

  /** Gives a task to a lane. It passes through a subclass's {@code execute}, as any other does. */
  public void executeIn(LaneQueue lane, @Nullable Object key, Runnable task) {
    Objects.requireNonNull(task, "task");
    if (routes == null) {
      admit(task, wrappers.arrived(task, owner), false, lane, key);
      return;
    }
    Route outer = routes.get();
    routes.set(new Route(lane, key));
    try {
      wrappers.executeThrough(hooks.pool(), task);
    } finally {
      routes.set(outer);
    }
  }

  /**
   * Accepts a task that completes the given future, if any, or applies the overload policy.
   *
   * @param detached whether the task takes no context from its submitter and is not its child
   */
  public void admit(Runnable task, @Nullable PoolFuture<?> future, boolean detached) {
    admit(task, future, detached, null, null);
  }

  private void admit(
      Runnable task,
      @Nullable PoolFuture<?> future,
      boolean detached,
      @Nullable LaneQueue lane,
      @Nullable Object key) {
    String refusal =
        EventDispatcher.labelsInUse
            ? labelAndAdmit(task, future, detached, lane, key)
            : admitOrExplain(task, future, detached, lane, key);
    if (refusal != null) {
      // Thrown from a method that is small enough to be inlined, since unwinding a frame is slow.
      throw new RejectedExecutionException(refusal);
    }
  }

  @SuppressWarnings("try") // The scope is there to be closed.
  private @Nullable String labelAndAdmit(
      Runnable task,
      @Nullable PoolFuture<?> future,
      boolean detached,
      @Nullable LaneQueue lane,
      @Nullable Object key) {
    // A framework's job under a trigger schedules its own next run, perhaps in a new wrapper.
    KindName job = config.traits.isScheduler() ? TaskNotes.kindLeftIn(kinds) : null;
    try (var scope = TaskLabels.submitting(future == null ? task : future.task(), future, job)) {
      return admitOrExplain(task, future, detached, lane, key);
    }
  }

  /** Returns null, or the message with which a full pool refuses the task. */
  private @Nullable String admitOrExplain(
      Runnable task,
      @Nullable PoolFuture<?> future,
      boolean detached,
      @Nullable LaneQueue lane,
      @Nullable Object key) {
    Runnable entry = task;
    QueueTimeout timeout = null;
    boolean placed;
    Outcome outcome;
    String whyFull;
    try {
      entry = entryFor(task, future, detached, lane, key);
      if (entry instanceof QueuedTask queued && queued.timeout != null) {
        timeout = queued.timeout;
        timeout.start();
      }
      placed = placement.tryPlace(entry);
      outcome = placed ? null : overload.decide(entry);
      whyFull = outcome == Outcome.REJECTED ? placement.whyFull(entry, "") : null;
    } catch (Throwable refusal) {
      if (timeout != null) {
        timeout.cancelled = true; // The next call may overflow the stack.
      }
      completion.end(entry, Outcome.REJECTED);
      throw refusal;
    }
    if (whyFull != null) {
      if (timeout != null) {
        timeout.cancelled = true; // As above.
      }
      completion.end(entry, Outcome.REJECTED);
      return whyFull;
    }
    if (outcome != null) {
      overload.carryOut(entry, outcome);
    }
    HandlerCall.taskArrived(queue.identity(), task);
    if (entry instanceof QueuedTask queued) {
      if (queued.listener != null) {
        queued.listener.accepted();
      }
      // Refused tasks are not sampled, or in an overload the few accepted tasks would go untimed.
      if (placed && queued.weight > 0) {
        timings.arrivals.recordSample(queued.arrival);
      }
    }
    SubmittedFuture<?> submitted = future == null ? null : future.submitted();
    if (submitted != null && (timeout != null || submitted.hasOwnTimeout())) {
      removeIfExpired(entry, submitted);
    }
    return null;
  }

  /** Removes an entry whose time-out fired before it was queued, and so could not remove it. */
  private void removeIfExpired(Runnable entry, SubmittedFuture<?> future) {
    if (!future.staysQueued() && future.outcome() == Outcome.FAILED && placement.takeBack(entry)) {
      completion.end(entry, Outcome.FAILED, TaskCompletion.Disposal.CANCEL, "it has timed out");
    }
  }

  private Runnable entryFor(
      Runnable task,
      @Nullable PoolFuture<?> future,
      boolean detached,
      @Nullable LaneQueue lane,
      @Nullable Object key) {
    PoolConfig now = config.get();
    int weight =
        timings.samplesArrivals ? timings.arrivals.draw() : drawElsewhere(task, future, lane);
    boolean classified = weight > 0 || kinds.classifiesAll;
    Snapshot context = propagator != null && !detached ? Contexts.capture(propagator) : null;
    QueuedTask child = detached ? null : nestedWaits.newChild(task, future);
    boolean carriesAny =
        child != null
            || classified
            || lane != null
            || context != null
            || AgentContext.PRESENT
            || now.queueTimeoutNanos != 0
            || (future != null ? future != task : isUsersFuture(task, lane));
    if (!carriesAny) {
      return task;
    }
    QueuedTask entry = child != null ? child : new QueuedTask(task, future);
    entry.context = context;
    entry.weight = weight;
    if (classified) {
      entry.arrival = System.nanoTime();
    }
    route(entry, classified ? classify(entry, lane) : lane, key);
    return link(entry, detached, now, lane);
  }

  private static void route(QueuedTask entry, @Nullable LaneQueue lane, @Nullable Object key) {
    if (lane != null) {
      entry.kind = lane.kind;
      entry.lane = new LaneTask(lane, key, entry);
    }
  }

  /**
   * Returns whether a task is the user's own TaskFuture, in a queue that can drop it if cancelled.
   */
  private boolean isUsersFuture(Runnable task, @Nullable LaneQueue lane) {
    return task instanceof TaskFuture && (lane != null || queue.countsIdleWorkers());
  }

  /** Connects an entry to the agents' context, its time-out and its future. */
  private QueuedTask link(
      QueuedTask entry, boolean detached, PoolConfig now, @Nullable LaneQueue lane) {
    PoolFuture<?> future = entry.future;
    if (AgentContext.PRESENT) {
      entry.agentContext = wrappers.captureAgentContext(entry, detached);
    }
    if (now.queueTimeoutNanos != 0) {
      entry.timeout = new QueueTimeout(deadlines, owner.failures(), future, now.queueTimeoutNanos);
    }
    if (future != null) {
      future.setEntry(entry);
    } else if (isUsersFuture(entry.task, lane) && !owner.hasExecuteHooks()) {
      removal.withdrawWhenCancelled(entry);
    }
    return entry;
  }

  /** Finds the task's kind, and returns its lane: the given one, or that of an isolated kind. */
  private @Nullable LaneQueue classify(QueuedTask entry, @Nullable LaneQueue lane) {
    if (lane != null) {
      lane.kind.submitted(entry.arrival);
      return lane;
    }
    TaskKind kind = kinds.submitted(entry.userTask(), entry.arrival);
    entry.kind = kind;
    return kind.isolated ? (LaneQueue) kind.lane : null;
  }

  /** Samples in a pool whose queue cannot carry a sample, as only its lanes can. */
  private int drawElsewhere(
      Runnable task, @Nullable PoolFuture<?> future, @Nullable LaneQueue lane) {
    if (Timings.ON && lane != null) {
      return timings.arrivals.draw();
    }
    if (Timings.ON && timings.submitters.draw() > 0) {
      long now = System.nanoTime();
      timings.submitters.recordSample(now);
      kinds.submittedBare(future == null ? task : future.task(), now);
    }
    return 0;
  }
}
