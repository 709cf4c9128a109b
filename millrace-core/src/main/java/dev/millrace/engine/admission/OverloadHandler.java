package dev.millrace.engine.admission;

import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.execution.TaskCanceller;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.execution.TaskRunner;
import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.queue.TaskQueue;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.Timings;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.ForeignStages;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskGroup;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Text;
import dev.millrace.internal.timer.ManualTime;
import dev.millrace.policy.Overload;
import dev.millrace.policy.Overload.Kind;
import dev.millrace.task.TaskFuture;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Applies the overload policy to a task that the pool has no place for. */
public final class OverloadHandler {
  private final LiveConfig config;
  private final RunState state;
  private final TerminationGuard guard;
  private final HelperExecutor callbacks;
  private final WrapperTracker wrappers;
  private final TaskRunner runner;
  private final TaskCompletion completion;
  private final TaskQueue queue;
  private final Placement placement;
  private final PoolHooks hooks;
  private final Timings timings;
  private final TaskCanceller canceller;
  private final @Nullable ManualTime clock;

  public OverloadHandler(
      LiveConfig config,
      RunState state,
      TerminationGuard guard,
      HelperExecutor callbacks,
      WrapperTracker wrappers,
      TaskRunner runner,
      TaskCompletion completion,
      TaskQueue queue,
      Placement placement,
      PoolHooks hooks,
      Timings timings,
      TaskCanceller canceller,
      @Nullable ManualTime clock) {
    this.config = config;
    this.state = state;
    this.guard = guard;
    this.callbacks = callbacks;
    this.wrappers = wrappers;
    this.runner = runner;
    this.completion = completion;
    this.queue = queue;
    this.placement = placement;
    this.hooks = hooks;
    this.timings = timings;
    this.canceller = canceller;
    this.clock = clock;
  }

  /**
   * Returns the task's outcome, or null if the pool accepted it after all. REJECTED means that the
   * caller must refuse it because the pool is full; any other refusal is thrown.
   */
  @Nullable Outcome decide(Runnable entry) {
    SubmittedFuture<?> future = QueuedTask.submittedOf(entry);
    TaskGroup group = future == null ? null : future.group;
    RejectedExecutionHandler handler = config.get().handler;
    Overload policy = ConfigRules.policyOf(handler);
    Kind kind = policy == null ? null : policy.kind();
    if (group != null && group.awaitRoom(entry, kind == Kind.REJECT || kind == Kind.BLOCK)) {
      return null;
    }
    if (future != null && future.isDone()) {
      return future.outcome(); // Its group gave up on it, or its time ran out.
    }
    if (policy == null) {
      return callHandler(entry, handler) ? Outcome.HANDED_OFF : null;
    }
    boolean isJdkPolicy = handler != policy;
    boolean dropsAny = isJdkPolicy && config.traits.jdkPoliciesDropAnything();
    LaneTask inLane = LaneTask.of(entry);
    if (isShutDown(entry)) {
      // Of the JDK's policies, only AbortPolicy throws after shutdown.
      if (isJdkPolicy && kind != Kind.REJECT && (dropsAny || isDroppable(entry))) {
        return Outcome.DROPPED;
      }
      String subject =
          inLane != null && state.isRunning() ? "lane \"" + inLane.lane.name + "\"" : "it";
      throw placement.refusal(subject + " is shut down", "Submit tasks before shutdown.");
    }
    // Not a switch, for which javac adds a class that could fail to initialize on a full stack.
    if (kind == Kind.CALLER_RUNS) {
      // The caller would break a lane's limits, so it is slowed down by waiting for room instead.
      return inLane == null || placement.lanes().isUnlimited(inLane)
          ? Outcome.RAN_IN_CALLER
          : block(entry, future, handler, Deadline.FOREVER);
    } else if (kind == Kind.DISCARD) {
      return discard(entry, dropsAny);
    } else if (kind == Kind.DISCARD_OLDEST) {
      return displaceOldest(entry, dropsAny);
    } else if (kind == Kind.BLOCK) {
      return block(
          entry,
          future,
          handler,
          policy.timeout().map(TimeUnit.NANOSECONDS::convert).orElse(Deadline.FOREVER));
    } else if (kind == Kind.FALLBACK) {
      if (inLane != null && inLane.isOrdered()) {
        throw placement.refusalWhenFull(
            entry, "the fallback would run it out of its key's order; ");
      }
      sendToFallback(entry, policy.executor().orElseThrow());
      return Outcome.HANDED_OFF;
    }
    return Outcome.REJECTED;
  }

  private boolean isShutDown(Runnable entry) {
    LaneTask inLane = LaneTask.of(entry);
    return !state.isRunning() || (inLane != null && inLane.lane.isShutDown());
  }

  /** Ends a task with the outcome that {@link #decide} returned. */
  void carryOut(Runnable entry, Outcome outcome) {
    if (outcome == Outcome.DROPPED) {
      drop(entry);
    } else if (outcome.isOverload()) {
      completion.end(entry, outcome);
      if (outcome == Outcome.RAN_IN_CALLER) {
        runner.runInCaller(entry);
      }
    } else {
      guard.runHeld(() -> endUnqueued(entry, outcome));
    }
  }

  /**
   * Ends a task whose future completed while its submitter waited for room. {@code execute} returns
   * normally, so the hooks must see the task. They run on a helper thread, since a hook may block
   * or clear thread-locals.
   */
  private void endUnqueued(Runnable entry, Outcome outcome) {
    // A completion service publishes the future only when its wrapper ends.
    completion.end(entry, outcome, TaskCompletion.Disposal.CANCEL, "its future has ended");
    PoolFuture<?> future = Objects.requireNonNull(QueuedTask.futureOf(entry));
    if (future.owner().hasExecuteHooks() && !state.isTerminated()) {
      callbacks.post(() -> runner.runOnWorker(entry));
    }
  }

  private boolean isDroppable(Runnable entry) {
    return !wrappers.inspect(entry).completesForeignStage();
  }

  private Outcome discard(Runnable entry, boolean dropsAny) {
    if (dropsAny || isDroppable(entry)) {
      return Outcome.DROPPED;
    }
    throw placement.refusalWhenFull(
        entry, "dropping it would leave its CompletableFuture incomplete; ");
  }

  private @Nullable Outcome displaceOldest(Runnable entry, boolean dropsAny) {
    while (!isShutDown(entry)) {
      boolean madeRoom = dropOldest(LaneTask.of(entry), dropsAny);
      if (placement.tryPlace(entry)) {
        return null;
      }
      if (!madeRoom && !isShutDown(entry)) {
        return discard(entry, dropsAny);
      }
    }
    return decide(entry);
  }

  /** A task of a named lane displaces, and is displaced by, only those of its own key. */
  private boolean dropOldest(@Nullable LaneTask refused, boolean dropsAny) {
    Predicate<Runnable> test = dropsAny ? null : this::isDroppable;
    boolean[] dropped = {false};
    guard.runHeld(
        () -> {
          Runnable oldest = refused == null ? queue.removeOldest(test) : null;
          if (oldest == null && queue.lanes() != null) {
            oldest = placement.lanes().removeOldest(refused, test);
          }
          if (oldest != null) {
            dropped[0] = true;
            drop(oldest);
          }
        });
    return dropped[0];
  }

  private void drop(Runnable entry) {
    completion.drop(entry, state.isRunning() ? "the pool was full" : "the pool is shut down");
  }

  private @Nullable Outcome block(
      Runnable entry,
      @Nullable SubmittedFuture<?> future,
      RejectedExecutionHandler policy,
      long nanos) {
    long deadline = Deadline.after(nanos);
    // Real time counts too, since the submitter may be the thread that would advance the clock.
    ManualTime.Alarm alarm = clock == null ? null : clock.setAlarm(nanos, queue::wakeSubmitters);
    if (future != null) {
      future.waitsForRoom = true;
    }
    boolean placed;
    try {
      placed =
          placement.awaitPlace(
              entry,
              deadline,
              () ->
                  config.get().handler != policy
                      || (future != null && future.isDone())
                      || (alarm != null && alarm.hasRung()));
    } finally {
      if (alarm != null) {
        alarm.close();
      }
    }
    if (future != null) {
      future.waitsForRoom = false;
    }
    if (placed) {
      return null;
    }
    if (Thread.currentThread().isInterrupted()) {
      throw placement.refusalWhenFull(entry, "the wait for room was interrupted; ");
    }
    if (Deadline.isOver(deadline) || (alarm != null && alarm.hasRung())) {
      throw placement.refusalWhenFull(
          entry, "there was no room within " + Text.duration(nanos) + "; ");
    }
    return decide(entry);
  }

  /** Returns false if the handler has put the task back into this pool. */
  private boolean callHandler(Runnable entry, RejectedExecutionHandler handler) {
    QueuedTask.leftQueue(entry);
    Runnable task = wrappers.expose(entry);
    if (QueuedTask.futureOf(entry) instanceof SubmittedFuture<?> future) {
      future.mayBeQueuedAs(task); // Many handlers put the task into the queue themselves.
    }
    timings.handedToHandler();
    try (HandlerCall call = new HandlerCall(queue.identity(), task)) {
      handler.rejectedExecution(task, hooks.pool());
      return !call.hasPutBack();
    }
  }

  private void sendToFallback(Runnable entry, Executor fallback) {
    QueuedTask.leftQueue(entry);
    // A pool, the JDK's or ours, captures the agents' context by itself.
    boolean needsAgentContext = AgentContext.PRESENT && !(fallback instanceof ThreadPoolExecutor);
    if (entry instanceof QueuedTask queued && (queued.context != null || needsAgentContext)) {
      fallback.execute(withContext(queued));
    } else {
      fallback.execute(QueuedTask.taskOf(entry));
      AgentContext.handedOver(entry);
    }
  }

  /** Not a lambda with two types, whose linking would initialize more of the JDK on any stack. */
  private static final class StageTask implements Runnable, ForeignStages.Carrier {
    private final QueuedTask queued;

    StageTask(QueuedTask queued) {
      this.queued = queued;
    }

    @Override
    public Object carried() {
      return queued.userTask();
    }

    @Override
    public void run() {
      queued.run();
    }
  }

  /** Wraps a task in its context, keeping the type by which an executor knows how to drop it. */
  private Runnable withContext(QueuedTask queued) {
    if (queued.completesForeignStage()) {
      return new StageTask(queued);
    }
    if (!(queued.task instanceof Future)) {
      return () -> queued.run(); // Or another of our pools would take it for one of its own.
    }
    return new TaskFuture<Boolean>(queued, true) {
      @Override
      protected void done() {
        if (isCancelled()) {
          canceller.cancel(queued);
        }
      }
    };
  }
}
