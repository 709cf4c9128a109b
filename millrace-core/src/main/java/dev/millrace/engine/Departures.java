package dev.millrace.engine;

import dev.millrace.internal.support.Text;
import dev.millrace.task.TaskFuture;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Sees to the tasks that leave without running, so that each is counted and nobody waits on one.
 */
public final class Departures {
  private final Engine engine;

  Departures(Engine engine) {
    this.engine = engine;
  }

  /** Removes a task at the user's request. Its future is the user's from then on. */
  public boolean remove(@Nullable Runnable task) {
    Runnable entry = task == null ? null : engine.queue.removeTask(task);
    if (entry != null) {
      removed(entry, false);
    }
    engine.lifecycle.tryTerminate();
    return entry != null;
  }

  /** Sees off an entry that the user has taken out of the queue. */
  void removed(Runnable entry, boolean cancel) {
    engine.figures.count(Count.REMOVED);
    letGo(entry, cancel, "its queue was cleared");
    engine.lifecycle.tryTerminate();
  }

  /** Removes the cancelled futures that are still queued. */
  public void purge() {
    engine.figures.count(Count.CANCELLED, engine.queue.purge());
    engine.lifecycle.tryTerminate();
  }

  /** Frees the room of a future that ended while queued, and returns whether it was. */
  boolean withdraw(PoolFuture<?> future) {
    if (!engine.queue.removeEntryOf(future)) {
      return false;
    }
    engine.figures.count(future.outcome());
    engine.lifecycle.tryTerminate();
    return true;
  }

  /** Lets go of an entry that {@code shutdownNow} returns. */
  void handBack(Runnable entry) {
    letGo(entry, engine.safeChoices, "it was stopped");
  }

  /** Returns whether an entry is cancelled however it leaves, since the user cannot see it. */
  boolean isNeverHandedOver(Runnable entry) {
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    SubmittedFuture<?> submitted = future == null ? null : future.submitted();
    return (submitted != null && submitted.isHidden()) || payload(entry) instanceof StageStep.Task;
  }

  private void letGo(Runnable entry, boolean cancel, String reason) {
    Envelope.stopWaiting(entry);
    if (cancel && strandsWaiter(entry)) {
      logStranded(entry, reason);
    }
    if (cancel || isNeverHandedOver(entry)) {
      cancel(entry);
    } else {
      engine.decorators.withFutureInside(
          innermost(entry),
          inside -> {
            if (inside.isHidden()) {
              inside.cancel(false);
            }
          });
    }
  }

  /**
   * Returns what a fallback executor gets: the task, or something that brings its context along.
   */
  Runnable forExport(Runnable entry, Executor fallback) {
    // A pool, the JDK's or ours, captures the agents' context by itself.
    boolean needsAgentContext = AgentContext.PRESENT && !(fallback instanceof ThreadPoolExecutor);
    if (!(entry instanceof Envelope envelope) || (envelope.context == null && !needsAgentContext)) {
      return Envelope.taskOf(entry);
    }
    if (strandsWaiter(entry)) {
      return (Runnable & AsynchronousCompletionTask) envelope::run; // So that it is not dropped.
    }
    if (!(envelope.task instanceof Future)) {
      return () -> envelope.run(); // Or another of our pools would take it for one of its own.
    }
    // A future, so that an executor which drops it can cancel ours.
    return new TaskFuture<Boolean>(envelope, true) {
      @Override
      protected void done() {
        if (isCancelled()) {
          Departures.this.cancel(envelope);
        }
      }
    };
  }

  /** Returns what the user gave to {@code execute}, which a scheduler has wrapped in a timer. */
  Object innermost(Runnable entry) {
    return engine.pairing.futureOf(entry) instanceof TimedTask<?> timer
        ? timer.task()
        : Envelope.taskOf(entry);
  }

  /** Returns the user's task, also if {@code submit} has put it into a future. */
  private Object payload(Runnable entry) {
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    return future == null ? Envelope.taskOf(entry) : future.task();
  }

  /**
   * Returns whether an entry is the task of a {@code CompletableFuture} that is not ours. Such a
   * task is a {@code Future}, but cancelling it does not complete the one that the user holds.
   */
  boolean strandsWaiter(Runnable entry) {
    return payload(entry) instanceof AsynchronousCompletionTask;
  }

  private void logStranded(Runnable entry, String reason) {
    Object task = payload(entry);
    if (task instanceof ForkJoinTask<?> seen && seen.isCancelled()) {
      return; // An interrupted close() drops what a subclass's shutdownNow has logged already.
    }
    engine.log.warn(
        PoolLog.Topic.DROPPED_TASK,
        () ->
            "dropped "
                + Text.oneLine(task)
                + ": "
                + reason
                + ". The pool cannot complete the CompletableFuture of that task, so whoever"
                + " waits for it may wait for ever; use the pool's supply().",
        null);
  }

  /** Drops a task that {@code shutdownNow} returned to nobody. */
  void dropReturned(Runnable task) {
    drop(task, "close() was interrupted");
  }

  /** Cancels and logs an entry that will never run. */
  void drop(Runnable entry, String reason) {
    Envelope.stopWaiting(entry);
    if (strandsWaiter(entry)) {
      logStranded(entry, reason);
      cancel(entry);
      return;
    }
    Runnable task = Envelope.taskOf(entry);
    Object described = payload(entry);
    cancel(entry);
    if (task instanceof Future || engine.pairing.futureOf(entry) != null) {
      engine.log.warn(
          PoolLog.Topic.DROPPED_FUTURE,
          () -> "dropped " + Text.oneLine(described) + " and cancelled its future: " + reason + ".",
          null);
    } else {
      engine.log.warn(
          PoolLog.Topic.DROPPED_TASK,
          () ->
              "dropped "
                  + Text.oneLine(task)
                  + ": "
                  + reason
                  + ". If it was to complete a CompletableFuture, that now waits for ever; use the"
                  + " pool's supply().",
          null);
    }
  }

  /** Cancels every future that waits for an entry, innermost first. */
  void cancel(Runnable entry) {
    Runnable task = Envelope.taskOf(entry);
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    Object given = innermost(entry);
    if (payload(entry) instanceof StageStep.Task step) {
      step.cancel(false);
    }
    engine.decorators.withFutureInside(given, inside -> inside.cancel(false));
    if (given != task && given instanceof Future<?> inner) {
      cancelQuietly(inner);
    }
    if (future != null) {
      future.cancel(false);
    }
    if (task != future && task instanceof Future<?> outer) {
      cancelQuietly(outer);
    }
  }

  /** Cancels a future that may be the user's, and so may throw. */
  void cancelQuietly(Future<?> future) {
    try {
      future.cancel(false);
    } catch (Throwable failure) {
      engine.failures.escaped("A future's cancel()", failure);
    }
  }
}
