package dev.millrace.engine.queue;

import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.internal.queue.Locator;
import dev.millrace.internal.support.TaskFutureAccess;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Takes single tasks out of the queue before their turn, and ends them. */
public final class TaskRemoval {
  private final TaskQueue queue;
  private final WrapperTracker wrappers;
  private final TaskCompletion completion;
  private final TerminationGuard guard;

  public TaskRemoval(
      TaskQueue queue, WrapperTracker wrappers, TaskCompletion completion, TerminationGuard guard) {
    this.queue = queue;
    this.wrappers = wrappers;
    this.completion = completion;
    this.guard = guard;
  }

  /** Removes a task at the user's request. The user must then complete its future. */
  public boolean remove(@Nullable Runnable task) {
    Runnable entry = task == null ? null : queue.removeTask(task);
    if (AgentContext.PRESENT && entry == null && task != null) {
      entry = queue.removeOldest(stored -> task.equals(wrappers.inspect(stored).task));
    }
    if (entry != null) {
      completion.end(entry, Outcome.REMOVED, TaskCompletion.Disposal.HAND_OVER, "");
    } else {
      guard.tryTerminate(); // The user may have emptied the queue directly.
    }
    return entry != null;
  }

  /** Removes the cancelled futures that are still queued. */
  public void purge() {
    guard.runHeld(() -> queue.removeCancelled(entry -> completion.end(entry, Outcome.CANCELLED)));
  }

  /** Removes the entry of a future that is already done, and returns whether it was queued. */
  public boolean withdraw(PoolFuture<?> future) {
    return withdraw(future.entry(), future, future.outcome());
  }

  /** Arranges for a user's own {@code TaskFuture} to leave the queue when it is cancelled. */
  public void withdrawWhenCancelled(QueuedTask entry) {
    TaskFutureAccess.get()
        .whenCancelled((Future<?>) entry.task, () -> withdraw(entry, entry, Outcome.CANCELLED));
  }

  private boolean withdraw(Runnable entry, Locator place, Outcome outcome) {
    boolean removed = queue.remove(entry, place);
    if (removed) {
      completion.end(entry, outcome);
    }
    return removed;
  }
}
