package dev.millrace.engine;

import dev.millrace.internal.support.Text;
import dev.millrace.task.TaskFuture;
import java.util.concurrent.Executor;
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
    letGo(entry, cancel);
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
    letGo(entry, engine.safeChoices);
  }

  /** A future that only a call of ours can see is cancelled in any case. */
  private void letGo(Runnable entry, boolean cancel) {
    Envelope.stopWaiting(entry);
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    SubmittedFuture<?> submitted = future == null ? null : future.submitted();
    if (cancel || (submitted != null && submitted.isHidden())) {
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

  /** Drops a task that {@code shutdownNow} returned to nobody. */
  void dropReturned(Runnable task) {
    drop(task, "close() was interrupted");
  }

  /** Cancels and logs an entry that will never run. */
  void drop(Runnable entry, String reason) {
    Envelope.stopWaiting(entry);
    Runnable task = Envelope.taskOf(entry);
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    Object described = future == null ? task : future.task();
    cancel(entry);
    if (future != null) {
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
