package dev.millrace.engine;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.policy.ContextPropagator.Scope;
import dev.millrace.stats.TaskFailure.Kind;
import dev.millrace.task.TaskFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs one task inside its context, hooks and time limit, and says how it ended. */
final class TaskRunner {
  private final Engine engine;

  /** Zero for none. Written by {@link Tuning}. */
  volatile long runTimeoutNanos;

  TaskRunner(Engine engine, long runTimeoutNanos) {
    this.engine = engine;
    this.runTimeoutNanos = runTimeoutNanos;
  }

  /** Runs an entry. Whatever the user's code throws is reported, and nothing is thrown. */
  Count runOnWorker(Runnable entry) {
    // Only this look-up may throw, and then the task has not started.
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    try {
      return run(entry, future);
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure);
      return endAfterOutOfMemory(Envelope.taskOf(entry), future, failure);
    }
  }

  /**
   * Ends a run that a full heap has cut short, most often in the report of a failure. A future is
   * always completed; the report is given up if the heap stays full.
   */
  private Count endAfterOutOfMemory(Runnable task, @Nullable PoolFuture<?> future, Error cause) {
    replaceThreadAfter(cause); // A hook or a context may have been left half way.
    while (true) {
      try {
        Count outcome = fail(task, future, cause);
        return future == null ? outcome : future.afterRun();
      } catch (Error again) {
        HeapGuard.throwUnlessOutOfMemory(again);
        if (future == null || future.isDone()) {
          return Count.FAILED;
        }
      }
    }
  }

  private Count run(Runnable entry, @Nullable PoolFuture<?> future) {
    Runnable executed = future == null ? null : future.executedTask();
    Timings timings = engine.timings;
    int weight =
        timings.drawsStarts
            ? timings.starts.draw()
            : entry instanceof Envelope envelope ? envelope.weight : 0;
    long start = weight == 0 ? 0 : startTiming(entry, future, weight);
    Count outcome =
        entry instanceof Envelope envelope
            ? runInContext(envelope)
            : runWithHooks(entry, future, engine.bareContexts.claim(entry));
    if (weight > 0) {
      timings.ran(System.nanoTime() - start, weight);
    }
    if (future == null) {
      return outcome;
    }
    outcome = future.afterRun();
    return outcome == Count.SUCCEEDED && executed != null ? outcomeOfReturned(executed) : outcome;
  }

  /** Records a sampled task's wait, and returns when its run begins. */
  private long startTiming(Runnable entry, @Nullable PoolFuture<?> future, int weight) {
    Timings timings = engine.timings;
    if (timings.stampsArrivals) {
      timings.started((Envelope) entry, System.nanoTime());
      return System.nanoTime();
    }
    if (future instanceof TimedTask<?> timer && timer.engine == engine) {
      timings.waited(-timer.getDelay(TimeUnit.NANOSECONDS), weight);
    }
    long now = System.nanoTime();
    timings.starts.took(now);
    return now;
  }

  private Count runInContext(Envelope envelope) {
    if (envelope.ticket instanceof Child child) {
      child.leftQueue();
    }
    if (envelope.deadline != null) {
      envelope.deadline.taskTaken(envelope.task);
    }
    Scope scope;
    try {
      scope = envelope.context == null ? null : envelope.context.install();
    } catch (Throwable failure) {
      return fail(envelope.task, envelope.future, failure);
    }
    try {
      return runWithHooks(envelope.task, envelope.future, Envelope.agentContextOf(envelope));
    } finally {
      restore(scope);
    }
  }

  private Count runWithHooks(
      Runnable task, @Nullable PoolFuture<?> future, @Nullable AgentContext agentContext) {
    try {
      engine.host().beforeExecute(Thread.currentThread(), task);
    } catch (Throwable failure) {
      replaceThreadAfter(failure);
      return fail(task, future, failure);
    }
    RunLimit limit = startLimitOnWorker(task, future);
    Throwable thrown = null;
    try {
      AgentContext.run(task, agentContext);
    } catch (Throwable failure) {
      thrown = failure;
      replaceThreadAfter(failure);
    }
    boolean overran = limit != null && limit.stop();
    try {
      engine.host().afterExecute(task, thrown);
    } catch (Throwable failure) {
      replaceThreadAfter(failure);
      engine.failures.escaped("afterExecute()", failure);
    }
    if (overran) {
      if (thrown != null && future instanceof PeriodicTask periodic) {
        periodic.runEnded(); // Its decorator threw, so there may be no run to wait for.
      }
      return Count.FAILED; // It has been reported, and what it threw is likely our interrupt.
    }
    if (thrown != null) {
      return fail(task, future, thrown);
    }
    return future == null ? outcomeOfReturned(task) : Count.SUCCEEDED;
  }

  /** Code for the JDK's pool counts on a thread's state going with it when a task throws. */
  private void replaceThreadAfter(Throwable failure) {
    Worker worker = Worker.current(engine);
    if (worker != null && (!engine.safeChoices || failure instanceof Error)) {
      worker.taint();
    }
  }

  /** A task that returns normally may have kept a failure to itself. */
  private Count outcomeOfReturned(Runnable task) {
    if (task instanceof PoolFuture<?> ofAnotherPool) {
      return ofAnotherPool.outcome();
    }
    return (task instanceof FutureTask || task instanceof TaskFuture)
        ? outcomeOfForeign((Future<?>) task)
        : engine.decorators.outcomeOf(task);
  }

  /** Runs an entry on its submitter, who gets whatever it throws. */
  void runInCaller(Runnable entry) {
    Runnable task = Envelope.taskOf(entry);
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    boolean wasInterrupted = Thread.currentThread().isInterrupted();
    RunLimit limit = startLimit(task, future);
    boolean overran;
    try {
      entry.run();
    } catch (Throwable failure) {
      overran = limit != null && limit.stop();
      if (future == null && !overran) {
        engine.failures.tellListener(task, failure, Kind.THREW);
      }
      throw failure;
    }
    overran = limit != null && limit.stop();
    // The interrupt of a time-out was for the task, not for the caller.
    if (overran || (future != null && future.hasOwnTimeoutFired())) {
      Thread.interrupted();
      if (wasInterrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** The task has been accepted, so if the heap is full it waits for its time limit. */
  private @Nullable RunLimit startLimitOnWorker(Runnable task, @Nullable PoolFuture<?> future) {
    while (true) {
      try {
        return startLimit(task, future);
      } catch (Error failure) {
        HeapGuard.pauseOrThrow(failure);
      }
    }
  }

  private @Nullable RunLimit startLimit(Runnable task, @Nullable PoolFuture<?> future) {
    long nanos = future == null ? runTimeoutNanos : future.runTimeoutNanos(runTimeoutNanos);
    return nanos == 0 ? null : RunLimit.start(engine, task, future, nanos);
  }

  /** Reports a failure from outside the task's future, and leaves nobody waiting for the task. */
  private Count fail(Runnable task, @Nullable PoolFuture<?> future, Throwable failure) {
    if (HeapGuard.isOutOfMemory(failure)) {
      HeapGuard.awaitMemory();
    }
    if (future == null || future.isDone()) {
      engine.failures.taskThrew(task, failure);
      engine.decorators.withFutureInside(task, inside -> inside.failAsReported(failure));
    } else {
      future.failFromOutside(failure);
      engine.failures.callUncaughtHandler(failure);
    }
    if (task != future && task instanceof Future<?> outer && (future == null || future.isDone())) {
      engine.departures.cancelQuietly(outer);
    }
    return Count.FAILED;
  }

  /** We cannot tell whether its owner collects a failure, so only a listener hears of it. */
  private Count outcomeOfForeign(Future<?> future) {
    try {
      if (future.isCancelled()) {
        return Count.CANCELLED;
      }
      if (future.isDone()) {
        future.get();
      }
    } catch (ExecutionException failed) {
      Throwable cause = failed.getCause();
      engine.failures.tellListener(future, cause == null ? failed : cause, Kind.THREW);
      return Count.FAILED;
    } catch (Throwable fromOverride) {
      engine.failures.escaped("A future's get()", fromOverride);
    }
    return Count.SUCCEEDED;
  }

  private void restore(@Nullable Scope scope) {
    try {
      if (scope != null) {
        scope.close();
      }
    } catch (Throwable failure) {
      engine.failures.escaped("Restoring a context", failure);
    }
  }
}
