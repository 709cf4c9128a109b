package dev.millrace.engine.execution;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.kind.Kinds;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.FailureReporter;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.report.TaskLabels;
import dev.millrace.engine.report.TaskNotes;
import dev.millrace.engine.report.Timings;
import dev.millrace.engine.state.WorkerThreads;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.ContextRun;
import dev.millrace.engine.task.ForeignStages;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.policy.ContextPropagator.Snapshot;
import dev.millrace.stats.TaskFailure;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs one task inside its context, hooks and time limit, and returns its outcome. The caller
 * passes the outcome to {@link TaskCompletion}.
 */
public final class TaskRunner {
  private final LiveConfig config;
  private final PoolHooks hooks;
  private final WrapperTracker wrappers;
  private final Timings timings;
  public final Kinds kinds;
  private final FailureReporter failures;
  private final HelperExecutor deadlines;
  private final WorkerThreads workers;

  /** Whether a task has had {@link TaskNotes}. A worker that must see this has set it itself. */
  private boolean readsNotes;

  public TaskRunner(
      LiveConfig config,
      PoolHooks hooks,
      WrapperTracker wrappers,
      Timings timings,
      Kinds kinds,
      FailureReporter failures,
      HelperExecutor deadlines,
      WorkerThreads workers) {
    this.config = config;
    this.hooks = hooks;
    this.wrappers = wrappers;
    this.timings = timings;
    this.kinds = kinds;
    this.failures = failures;
    this.deadlines = deadlines;
    this.workers = workers;
  }

  /** Runs an entry. Whatever the user's code throws is reported, and nothing is thrown. */
  public Outcome runOnWorker(Runnable entry) {
    return runOnWorker(entry, futureOf(entry));
  }

  /** This look-up may need memory. */
  public @Nullable PoolFuture<?> futureOf(Runnable entry) {
    return wrappers.futureOf(entry);
  }

  /** As {@link #runOnWorker(Runnable)}, for a caller that has looked up the entry's future. */
  public Outcome runOnWorker(Runnable entry, @Nullable PoolFuture<?> future) {
    Object labelled = EventDispatcher.labelsInUse ? usersTask(entry, future) : null;
    try {
      return run(entry, future);
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure);
      return endAfterOutOfMemory(QueuedTask.taskOf(entry), future, failure);
    } finally {
      TaskNotes notes = notes();
      if (notes != null) {
        notes.clear();
      }
      if (EventDispatcher.labelsInUse) {
        releaseLabel(labelled, future);
      }
    }
  }

  /** Fails a run whose {@code catch} blocks the JVM has skipped, as it may on a full heap. */
  public Outcome failAbandoned(Runnable entry, @Nullable PoolFuture<?> future) {
    Error cause = new OutOfMemoryError("The heap filled up while the task was running");
    return endAfterOutOfMemory(QueuedTask.taskOf(entry), future, cause);
  }

  /** Read before the run, since a future forgets its task when it completes. */
  private static Object usersTask(Runnable entry, @Nullable PoolFuture<?> future) {
    return future == null ? QueuedTask.taskOf(entry) : future.task();
  }

  /** A periodic task keeps its label, as does one that a decorator has handed to another thread. */
  private static void releaseLabel(@Nullable Object task, @Nullable PoolFuture<?> future) {
    try {
      TaskLabels.afterRun(future == null || future.isDone() ? task : null, future);
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure); // The label goes when its task is collected.
    }
  }

  /** Returns the notes on the entry that the calling worker is running, to be added to. */
  public TaskNotes notesOn(Runnable entry) {
    if (!readsNotes) {
      readsNotes = true;
    }
    return TaskNotes.about(wrappers.inspect(entry).userTask(), kinds);
  }

  private @Nullable TaskNotes notes() {
    return readsNotes ? TaskNotes.current() : null;
  }

  /**
   * Ends a run that a full heap has cut short, most often in the report of a failure. A future is
   * always completed; the report is given up if the heap stays full.
   */
  private Outcome endAfterOutOfMemory(Runnable task, @Nullable PoolFuture<?> future, Error cause) {
    replaceThreadAfter(cause); // A hook or context may have left state on the thread.
    while (true) {
      try {
        Outcome outcome = fail(task, future, cause);
        return future == null ? outcome : future.afterRun();
      } catch (Error again) {
        HeapGuard.throwUnlessOutOfMemory(again);
        if (future == null || future.isDone()) {
          return Outcome.FAILED;
        }
      }
    }
  }

  private Outcome run(Runnable entry, @Nullable PoolFuture<?> future) {
    int weight =
        entry instanceof QueuedTask queued && carriesSample(queued)
            ? queued.weight
            : timings.samplesStarts ? timings.starts.draw() : 0;
    return weight == 0 ? runUntimed(entry, future) : runTimed(entry, future, weight);
  }

  private Outcome runUntimed(Runnable entry, @Nullable PoolFuture<?> future) {
    Runnable executed = future == null ? null : future.executedTask();
    ForeignStages.Run stage = beforeForeignStage(entry, future);
    Outcome outcome =
        entry instanceof QueuedTask queued
            ? runInContext(queued)
            : runWithHooks(entry, future, null);
    if (future != null) {
      outcome = future.afterRun();
      if (outcome == Outcome.SUCCEEDED && executed != null) {
        outcome = outcomeOfReturned(executed);
      }
    }
    if (stage != null && outcome == Outcome.SUCCEEDED) {
      outcome = stage.ended();
    }
    return readsNotes && outcome == Outcome.SUCCEEDED ? outcomeOfNotes() : outcome;
  }

  private ForeignStages.@Nullable Run beforeForeignStage(
      Runnable entry, @Nullable PoolFuture<?> future) {
    return AgentContext.STAGES == null
        ? null
        : AgentContext.STAGES.beforeRun(unwrappedTask(entry, future), failures);
  }

  /** As {@link #usersTask}, and without a tracing agent's wrapper. */
  private Object unwrappedTask(Runnable entry, @Nullable PoolFuture<?> future) {
    return usersTask(future == null ? wrappers.resolve(QueuedTask.taskOf(entry)) : entry, future);
  }

  /** Applies what a framework has said of a task that has ended well otherwise. */
  private Outcome outcomeOfNotes() {
    TaskNotes notes = TaskNotes.current();
    if (notes == null || notes.task == null) {
      return Outcome.SUCCEEDED;
    }
    if (notes.failure == null) {
      if (notes.rejected) {
        failures.events.flight.overloaded(Outcome.REJECTED);
      }
      return notes.rejected ? Outcome.REJECTED : Outcome.SUCCEEDED;
    }
    failures.events.taskFailed(notes.task, notes.failure, TaskFailure.Kind.THREW);
    return Outcome.FAILED;
  }

  private Outcome runTimed(Runnable entry, @Nullable PoolFuture<?> future, int weight) {
    TaskKind kind = kinds.ofEntry(entry, true);
    long start = startTiming(entry, future, kind, weight);
    boolean inLane = EventDispatcher.labelsInUse && isInNamedLane(entry);
    TaskKind given = inLane ? kinds.givenTo(entry) : null;
    if (given != null) {
      given.waited(start - ((QueuedTask) entry).arrival, weight);
    }
    Outcome outcome = runUntimed(entry, future);
    if (outcome == Outcome.REJECTED) {
      return outcome;
    }
    long nanos = System.nanoTime() - start;
    TaskNotes notes = notes();
    given = notes == null || notes.lastKind == null ? given : notes.lastKind;
    if (inLane && given != null) {
      given.ran(nanos, weight, outcome); // Besides its lane, which counts all its tasks.
    }
    timings.ran(inLane || given == null ? kind : given, nanos, weight, outcome);
    return outcome;
  }

  public static boolean isInNamedLane(Runnable entry) {
    return entry instanceof QueuedTask queued
        && queued.lane instanceof LaneTask task
        && task.lane.name != null;
  }

  /** Returns whether a task's sample, if any, was drawn when it arrived. */
  private boolean carriesSample(QueuedTask queued) {
    return timings.samplesArrivals || queued.lane != null;
  }

  /** Records a sampled task's wait, and returns when its run begins. */
  private long startTiming(
      Runnable entry, @Nullable PoolFuture<?> future, TaskKind kind, int weight) {
    if (entry instanceof QueuedTask queued && carriesSample(queued)) {
      timings.started(kind, queued.arrival, weight);
      return System.nanoTime();
    }
    if (config.traits.isScheduler() && future instanceof Delayed timer) {
      timings.waited(kind, -timer.getDelay(TimeUnit.NANOSECONDS), weight);
    }
    long now = System.nanoTime();
    timings.starts.recordSample(now);
    return now;
  }

  private Outcome runInContext(QueuedTask queued) {
    QueuedTask.leftQueue(queued);
    if (queued.timeout != null) {
      queued.timeout.checkAtStart(queued.task);
    }
    Snapshot context = queued.context;
    return context == null
        ? runWithHooks(queued.task, queued.future, queued.agentContext)
        : runInSnapshot(queued, context);
  }

  private Outcome runInSnapshot(QueuedTask queued, Snapshot context) {
    InContext run = new InContext(queued);
    try {
      run.runIn(context);
    } catch (Throwable failure) {
      if (!run.hasStarted()) {
        return fail(queued.task, queued.future, failure);
      } else if (run.taskThrew(failure)) {
        throw failure; // The heap is full, since any other failure has been reported.
      }
      failures.events.userCodeThrew("Restoring a context", failure);
    }
    return run.outcome;
  }

  /** Not a lambda, which would have to be linked on the first use, however full the heap. */
  private final class InContext extends ContextRun {
    private final QueuedTask queued;
    private Outcome outcome = Outcome.FAILED;

    InContext(QueuedTask queued) {
      this.queued = queued;
    }

    @Override
    protected void runTask() {
      outcome = runWithHooks(queued.task, queued.future, queued.agentContext);
    }
  }

  private Outcome runWithHooks(
      Runnable task, @Nullable PoolFuture<?> future, @Nullable AgentContext agentContext) {
    // The task inside a QueuedTask is resolved too, since a handler may submit a wrapper again.
    if (AgentContext.PRESENT && wrappers.resolve(task) instanceof QueuedTask resolved) {
      task = resolved.task;
      agentContext = resolved.agentContext;
    }
    try {
      if (hooks.isSubclassed()) {
        hooks.beforeExecute(Thread.currentThread(), task);
      }
    } catch (Throwable failure) {
      replaceThreadAfter(failure);
      return fail(task, future, failure);
    }
    RunTimeout limit = startLimitOnWorker(task, future);
    Throwable thrown = null;
    try {
      AgentContext.run(task, agentContext);
    } catch (Throwable failure) {
      thrown = failure;
      replaceThreadAfter(failure);
    }
    boolean overran = limit != null && limit.stop();
    try {
      if (hooks.isSubclassed()) {
        hooks.afterExecute(task, thrown);
      }
    } catch (Throwable failure) {
      replaceThreadAfter(failure);
      failures.events.userCodeThrew("afterExecute()", failure);
    }
    if (overran) {
      if (thrown != null && future != null) {
        future.runSkipped();
      }
      return Outcome.FAILED; // The time-out is reported, and probably caused any exception.
    }
    if (thrown != null) {
      return fail(task, future, thrown);
    }
    return future == null ? outcomeOfReturned(task) : Outcome.SUCCEEDED;
  }

  /** Code written for the JDK's pool expects a task that throws to leave no thread-locals. */
  private void replaceThreadAfter(Throwable failure) {
    if (config.traits.replacesThreadAfterException() || failure instanceof Error) {
      workers.replaceCurrentThread();
    }
  }

  /** A task that returns normally may be a future, or wrap one, that has caught a failure. */
  private Outcome outcomeOfReturned(Runnable task) {
    if (task instanceof PoolFuture<?> ofAnotherPool) {
      return ofAnotherPool.outcome();
    }
    if (task instanceof FutureTask<?> foreign) {
      return outcomeOfForeign(foreign);
    }
    PoolFuture<?> inside = wrappers.likelyFutureIn(task);
    return inside == null ? Outcome.SUCCEEDED : inside.outcome();
  }

  /** Runs an entry on the submitting thread, and propagates whatever it throws. */
  public void runInCaller(Runnable entry) {
    Runnable task = QueuedTask.taskOf(entry);
    PoolFuture<?> future = QueuedTask.futureOf(entry);
    boolean wasInterrupted = Thread.currentThread().isInterrupted();
    ForeignStages.Run stage = beforeForeignStage(entry, future);
    RunTimeout limit = startLimit(task, future);
    Throwable thrown = null;
    try {
      entry.run();
    } catch (Throwable failure) {
      thrown = failure;
      throw failure;
    } finally {
      if ((limit != null && limit.stop()) || (future != null && future.hasOwnTimeoutFired())) {
        Thread.interrupted(); // The interrupt of a time-out was for the task, not for the caller.
        if (wasInterrupted) {
          Thread.currentThread().interrupt();
        }
      } else if (thrown != null && future == null) {
        failures.events.taskFailed(task, thrown, TaskFailure.Kind.THREW);
      } else if (stage != null) {
        stage.ended();
      }
    }
  }

  /** An accepted task must run, so if the heap is full this waits until the limit can be set. */
  private @Nullable RunTimeout startLimitOnWorker(Runnable task, @Nullable PoolFuture<?> future) {
    while (true) {
      try {
        return startLimit(task, future);
      } catch (Error failure) {
        HeapGuard.pauseOrThrow(failure);
      }
    }
  }

  private @Nullable RunTimeout startLimit(Runnable task, @Nullable PoolFuture<?> future) {
    long setting = config.get().runTimeoutNanos;
    long nanos = future == null ? setting : future.runTimeoutNanos(setting);
    if (nanos == 0) {
      return null;
    }
    RunTimeout limit = new RunTimeout(deadlines, failures, workers, task, future, nanos);
    limit.scheduleAsTimeout();
    return limit;
  }

  /** Reports a failure from outside the task's future, and leaves nobody waiting for the task. */
  private Outcome fail(Runnable task, @Nullable PoolFuture<?> future, Throwable failure) {
    if (HeapGuard.isOutOfMemory(failure)) {
      HeapGuard.awaitMemory();
    }
    if (AgentContext.STAGES != null) {
      failForeignStage(AgentContext.STAGES.futureOf(unwrappedTask(task, future)), failure);
    }
    if (future == null || future.isDone()) {
      if (future != null) {
        future.repeatDoneAfter(failure);
      }
      failures.taskThrew(task, failure);
      wrappers.withFutureIn(task, inside -> inside.failAsReported(failure));
    } else {
      future.failFromOutside(failure);
      failures.events.callUncaughtHandler(failure);
    }
    if (task != future && task instanceof Future<?> outer && (future == null || future.isDone())) {
      TaskCanceller.cancelQuietly(outer, failures.events);
    }
    return Outcome.FAILED;
  }

  private void failForeignStage(@Nullable CompletableFuture<?> unrun, Throwable failure) {
    try {
      if (unrun != null) {
        unrun.completeExceptionally(failure);
      }
    } catch (RuntimeException fromOverride) {
      failures.events.userCodeThrew("A future's completeExceptionally()", fromOverride);
    }
  }

  /** Only a listener is told of a failure, since we cannot tell whether the owner reads it. */
  private Outcome outcomeOfForeign(Future<?> future) {
    try {
      if (future.isCancelled()) {
        return Outcome.CANCELLED;
      }
      if (future.isDone()) {
        future.get();
      }
    } catch (ExecutionException failed) {
      Throwable cause = failed.getCause();
      failures.events.taskFailed(future, cause == null ? failed : cause, TaskFailure.Kind.THREW);
      return Outcome.FAILED;
    } catch (Throwable fromOverride) {
      failures.events.userCodeThrew("A future's get()", fromOverride);
    }
    return Outcome.SUCCEEDED;
  }
}
