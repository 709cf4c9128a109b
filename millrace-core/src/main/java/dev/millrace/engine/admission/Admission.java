package dev.millrace.engine.admission;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.queue.ChannelTaskQueue;
import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.queue.TaskRemoval;
import dev.millrace.engine.report.Outcome;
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
import org.jspecify.annotations.Nullable;

/** Wraps a new task in a {@link QueuedTask} if needed, and places it or applies the policy. */
public final class Admission {
  private final LiveConfig config;
  private final @Nullable ContextPropagator propagator;
  private final HelperExecutor deadlines;
  private final Timings timings;
  private final WrapperTracker wrappers;
  private final TaskOwner owner;
  private final TaskCompletion completion;
  private final SubmitterQueue queue;
  private final TaskRemoval removal;
  private final NestedWaits nestedWaits;
  private final Placement placement;
  private final OverloadHandler overload;

  public Admission(
      LiveConfig config,
      @Nullable ContextPropagator propagator,
      HelperExecutor deadlines,
      Timings timings,
      WrapperTracker wrappers,
      TaskOwner owner,
      TaskCompletion completion,
      SubmitterQueue queue,
      TaskRemoval removal,
      NestedWaits nestedWaits,
      Placement placement,
      OverloadHandler overload) {
    this.config = config;
    this.propagator = propagator;
    this.deadlines = deadlines;
    this.timings = timings;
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
    admit(task, wrappers.arrived(Objects.requireNonNull(task, "task"), owner), false);
  }

  /**
   * Accepts a task that completes the given future, if any, or applies the overload policy.
   *
   * @param detached whether the task takes no context from its submitter and is not its child
   */
  public void admit(Runnable task, @Nullable PoolFuture<?> future, boolean detached) {
    Runnable entry = task;
    boolean placed;
    Outcome outcome;
    try {
      entry = entryFor(task, future, detached);
      placed = placement.tryPlace(entry);
      outcome = placed ? null : overload.decide(entry);
    } catch (Throwable refusal) {
      completion.end(entry, Outcome.REJECTED);
      AgentContext.refused(entry);
      throw refusal;
    }
    if (outcome != null) {
      overload.carryOut(entry, outcome);
    }
    HandlerCall.taskArrived(queue.identity(), task);
    boolean hasTimeout = false;
    if (entry instanceof QueuedTask queued) {
      hasTimeout = queued.timeout != null;
      if (queued.listener != null) {
        queued.listener.accepted();
      }
      // Refused tasks are not sampled, or in an overload the few accepted tasks would go untimed.
      if (placed && queued.weight > 0) {
        timings.arrivals.recordSample(queued.arrival);
      }
    }
    SubmittedFuture<?> submitted = future == null ? null : future.submitted();
    if (submitted != null && (hasTimeout || submitted.hasOwnTimeout())) {
      removeIfExpired(entry, submitted);
    }
  }

  /** Removes an entry whose time-out fired before it was queued, and so could not remove it. */
  private void removeIfExpired(Runnable entry, SubmittedFuture<?> future) {
    if (!future.staysQueued() && future.outcome() == Outcome.FAILED && placement.takeBack(entry)) {
      completion.end(entry, Outcome.FAILED, TaskCompletion.Disposal.CANCEL, "it has timed out");
    }
  }

  private Runnable entryFor(Runnable task, @Nullable PoolFuture<?> future, boolean detached) {
    PoolConfig now = config.get();
    int weight = timings.samplesArrivals ? timings.arrivals.draw() : 0;
    // In a priority queue the oldest task can be anywhere, so every task needs an arrival time.
    boolean timed = weight > 0 || (now.byPriority && Timings.ON);
    Snapshot context = propagator != null && !detached ? Contexts.capture(propagator) : null;
    boolean foreignFuture =
        future == null && task instanceof TaskFuture && queue instanceof ChannelTaskQueue;
    QueuedTask entry = detached ? null : nestedWaits.newChild(task, future);
    if (entry == null) {
      boolean carriesAny =
          timed
              || context != null
              || AgentContext.PRESENT
              || now.queueTimeoutNanos != 0
              || foreignFuture
              || (future != null && future != task);
      if (!carriesAny) {
        return task;
      }
      entry = new QueuedTask(task, future);
    }
    entry.context = context;
    entry.weight = weight;
    if (timed) {
      entry.arrival = System.nanoTime();
    }
    if (AgentContext.PRESENT) {
      entry.agentContext = wrappers.captureAgentContext(entry, detached);
    }
    if (now.queueTimeoutNanos != 0) {
      entry.timeout = new QueueTimeout(deadlines, owner.failures(), future, now.queueTimeoutNanos);
    }
    if (future != null) {
      future.setEntry(entry);
    } else if (foreignFuture && !owner.hasExecuteHooks()) {
      removal.withdrawWhenCancelled(entry);
    }
    if (entry.timeout != null) {
      entry.timeout.schedule();
    }
    return entry;
  }
}
