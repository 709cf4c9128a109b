package dev.millrace.engine.stage;

import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.future.Submissions;
import dev.millrace.engine.helper.Helpers;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskOwner;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableFuture;
import org.jspecify.annotations.Nullable;

/** Implements {@code supply}, and gives the stages access to their pool. */
public final class Stages {
  final TaskOwner owner;
  final Helpers helpers;
  final Submissions submissions;
  private final RunState state;
  private final TaskCompletion completion;

  public Stages(
      RunState state,
      Helpers helpers,
      TaskOwner owner,
      TaskCompletion completion,
      Submissions submissions) {
    this.state = state;
    this.helpers = helpers;
    this.owner = owner;
    this.completion = completion;
    this.submissions = submissions;
    Preload.beforeFirstUse(PoolStage.class, ForkJoinTask.class); // A stage's waiter is one.
  }

  /** Submits a task whose stage the pool always completes. A time limit of 0 means none. */
  public <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task, long nanos) {
    return supply(task, nanos, submissions);
  }

  /** As {@link #supply(Callable, long)}, to the pool or to one of its lanes. */
  public <T extends @Nullable Object> CompletableFuture<T> supply(
      Callable<T> task, long nanos, Submissions target) {
    SuppliedFuture<T> future = new SuppliedFuture<>(this, EventDispatcher.labelled(task), nanos);
    if (helpers.callbacks.isBackedUp()) {
      completion.end(future, Outcome.REJECTED);
      throw new RejectedExecutionException(
          owner.failures().traits.label()
              + " refused a task: the callbacks of over 10,000 stages that timed out are waiting"
              + " for a thread. Find out what earlier callbacks are blocked on.");
    }
    future.submit(target);
    return future.stage;
  }

  /** Gives the task of an asynchronous callback to its executor. */
  void execute(Executor executor, RunnableFuture<?> task) {
    if (!state.isRunning() || !submissions.isSubclassedPool(executor)) {
      executor.execute(task);
      return;
    }
    // An overridden execute may wrap the task, and WrapperTracker finds only the pool's futures.
    submissions.execute(
        new SubmittedFuture<Boolean>(owner, task, true) {
          @Override
          public boolean isHidden() {
            return true;
          }

          @Override
          public boolean hasCallbacks() {
            return !task.isDone();
          }

          @Override
          protected void onDone() {
            super.onDone();
            if (!task.isDone()) {
              helpers.callbacks.runOffDeadlineThread(() -> task.cancel(false));
            }
          }
        });
  }

  /**
   * Moves the completion of a stage off the deadline thread. A stage with no callbacks is moved
   * too, since a callback can be added at any moment, but it does not queue behind user callbacks.
   */
  void completeLater(PoolStage<?> stage, Runnable complete) {
    (stage.hasCallbacks() ? helpers.callbacks : helpers.threadStarter).post(complete);
  }
}
