package dev.millrace.engine.execution;

import dev.millrace.engine.execution.TaskCompletion.Disposal;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.PoolLog;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.internal.support.Text;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Cancels the futures of a task that will not run, through all its wrappers. */
public final class TaskCanceller {
  private final WrapperTracker wrappers;
  private final EventDispatcher events;
  private final PoolLog log;

  public TaskCanceller(WrapperTracker wrappers, EventDispatcher events, PoolLog log) {
    this.wrappers = wrappers;
    this.events = events;
    this.log = log;
  }

  public void dispose(Runnable entry, Disposal disposal, String reason) {
    QueuedTask queued;
    try {
      queued = wrappers.inspect(entry);
    } catch (OutOfMemoryError full) {
      // inspect() allocates only for an unwrapped entry. If that is our future, it must not hang.
      if (entry instanceof SubmittedFuture<?> future
          && (disposal != Disposal.HAND_OVER || future.isHidden())) {
        future.cancel(false);
      }
      throw full;
    }
    if (disposal == Disposal.HAND_OVER && !queued.isHidden()) {
      wrappers.withFutureIn(queued.executedTask(), TaskCanceller::cancelIfHidden);
      return;
    }
    Object userTask = queued.userTask();
    boolean reachable = queued.foreignStage() != null;
    boolean foreignStage = !reachable && queued.completesForeignStage();
    // An interrupted close() drops tasks that a subclass's shutdownNow has already logged.
    boolean logged = foreignStage && userTask instanceof ForkJoinTask<?> seen && seen.isCancelled();
    cancel(queued);
    if (!logged && (disposal == Disposal.DROP || (disposal == Disposal.CANCEL && foreignStage))) {
      boolean hasFuture = reachable || queued.future != null || queued.task instanceof Future;
      logDropped(userTask, hasFuture, foreignStage, reason);
    }
  }

  private static void cancelIfHidden(SubmittedFuture<?> future) {
    if (future.isHidden()) {
      future.cancel(false);
    }
  }

  private void logDropped(Object task, boolean hasFuture, boolean foreignStage, String reason) {
    boolean cancelled = hasFuture && !foreignStage;
    String advice =
        foreignStage
            ? ". The pool cannot complete the CompletableFuture of that task, so whoever waits for it"
                + " may wait for ever; use the pool's supply()."
            : ". If it was to complete a CompletableFuture, that now waits for ever; use the pool's"
                + " supply().";
    log.warn(
        cancelled ? Topic.DROPPED_FUTURE : Topic.DROPPED_TASK,
        () ->
            "dropped "
                + Text.oneLine(EventDispatcher.shown(task))
                + (cancelled
                    ? " and cancelled its future: " + reason + "."
                    : ": " + reason + advice),
        null);
  }

  /** Cancels every future that waits for a task, innermost first. */
  public void cancel(QueuedTask queued) {
    Object executed = queued.executedTask();
    Future<?> stage = queued.foreignStage();
    if (stage != null) {
      cancelQuietly(stage, events);
    }
    if (queued.userTask() instanceof QueuedTask.Hidden hidden) {
      hidden.cancel(false);
    }
    wrappers.withFutureIn(executed, inside -> inside.cancel(false));
    if (executed != queued.task && executed instanceof Future<?> inner) {
      cancelQuietly(inner, events);
    }
    if (queued.future != null) {
      queued.future.cancel(false);
    }
    if (queued.task != queued.future && queued.task instanceof Future<?> outer) {
      cancelQuietly(outer, events);
    }
  }

  /** Cancels a future, and reports what a user's implementation of {@code cancel} throws. */
  public static void cancelQuietly(Future<?> future, EventDispatcher events) {
    try {
      future.cancel(false);
    } catch (Throwable failure) {
      events.userCodeThrew("A future's cancel()", failure);
    }
  }

  /** Returns whether an entry has a future to cancel even if the user gets its task. */
  boolean mayBeHidden(Runnable entry) {
    QueuedTask queued = wrappers.inspect(entry);
    SubmittedFuture<?> inside = wrappers.likelyFutureIn(queued.executedTask());
    return queued.isHidden() || (inside != null && inside.isHidden());
  }

  boolean hasCallbacks(Runnable entry) {
    QueuedTask queued = wrappers.inspect(entry);
    return mayRunUserCode(QueuedTask.submittedOf(queued))
        || mayRunUserCode(queued.task)
        || mayRunUserCode(queued.userTask())
        || queued.foreignStage() != null
        || wrappers.likelyFutureIn(queued.executedTask()) != null;
  }

  /** A future that Millrace did not create may have listeners, or override {@code done()}. */
  private static boolean mayRunUserCode(@Nullable Object task) {
    return task instanceof SubmittedFuture<?> ours
        ? ours.hasCallbacks()
        : task instanceof Future && !(task instanceof PoolFuture);
  }
}
