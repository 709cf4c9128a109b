package dev.millrace.engine.admission;

import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.execution.TaskCanceller;
import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.report.Timings;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.task.TaskFuture;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;

/** Gives a task that the pool has no place for to the user's handler or fallback executor. */
public final class TaskHandoff {
  private final PoolHooks hooks;
  private final Timings timings;
  private final WrapperTracker wrappers;
  private final TaskCanceller canceller;
  private final SubmitterQueue queue;

  public TaskHandoff(
      PoolHooks hooks,
      Timings timings,
      WrapperTracker wrappers,
      TaskCanceller canceller,
      SubmitterQueue queue) {
    this.hooks = hooks;
    this.timings = timings;
    this.wrappers = wrappers;
    this.canceller = canceller;
    this.queue = queue;
  }

  /** Returns false if the handler has put the task back into this pool. */
  boolean toHandler(Runnable entry, RejectedExecutionHandler handler) {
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

  void toFallback(Runnable entry, Executor fallback) {
    QueuedTask.leftQueue(entry);
    // A pool, the JDK's or ours, captures the agents' context by itself.
    boolean needsAgentContext = AgentContext.PRESENT && !(fallback instanceof ThreadPoolExecutor);
    fallback.execute(
        entry instanceof QueuedTask queued && (queued.context != null || needsAgentContext)
            ? withContext(queued)
            : QueuedTask.taskOf(entry));
  }

  /**
   * Returns a task that runs an entry in its context, and that an executor treats as it would that.
   */
  private Runnable withContext(QueuedTask queued) {
    if (queued.completesForeignStage()) {
      return (Runnable & CompletableFuture.AsynchronousCompletionTask) queued::run;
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
