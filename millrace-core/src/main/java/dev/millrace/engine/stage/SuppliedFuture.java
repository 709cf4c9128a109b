package dev.millrace.engine.stage;

import dev.millrace.engine.future.ComparableFuture;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.report.FailureIndex;
import dev.millrace.engine.report.FailureReporter;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The task behind {@code supply}. However it ends, it completes the caller's stage. */
final class SuppliedFuture<V extends @Nullable Object> extends ComparableFuture<V> {
  final PoolStage<V> stage;

  /** Set before it is submitted. */
  private @Nullable HelperTask timeLimit;

  private volatile boolean started;

  /** The failure, if it is the caller's own time-out and not one of the pool's. */
  private volatile @Nullable TimeoutException ownTimeout;

  SuppliedFuture(Stages stages, Callable<V> task) {
    super(stages.owner, task, task instanceof Comparable<?> key ? key : null);
    stage = new DerivingStage<>(new StageChain(stages, this), true);
  }

  /** Submits it, with a limit on waiting and running together; zero for none. */
  void submit(long timeoutNanos) {
    HelperTask limit = null;
    if (timeoutNanos > 0) {
      StackGuard.checkForSection(); // Or an overflow below could leave it scheduled.
      limit =
          HelperTask.of(
              stage.chain.stages.helpers.deadlines, timeoutNanos, () -> expire(timeoutNanos));
      timeLimit = limit;
      limit.schedule();
    }
    try {
      stage.chain.stages.submissions.execute(this);
    } catch (Throwable refusal) {
      if (limit != null) {
        limit.cancel();
      }
      throw refusal;
    }
  }

  private void expire(long nanos) {
    TimeoutException cause = owner().failures().newTimeout(Text.duration(nanos));
    ownTimeout = cause;
    timeOut(cause, started ? Kind.RUN_TIMEOUT : Kind.QUEUE_TIMEOUT);
  }

  @Override
  protected void reportFailure(Object task, Throwable failure) {
    // If there is no listener, publish() has recorded the failure as unread.
    owner().failures().events.taskFailed(task, failure, Kind.THREW);
  }

  @Override
  protected void reportTimeout(Object task, TimeoutException cause, Kind kind) {
    if (cause == ownTimeout) {
      owner().failures().timedOutForCaller(task, cause, kind);
    } else {
      markRead(); // It is reported at once instead.
      super.reportTimeout(task, cause, kind);
    }
  }

  @Override
  public void run() {
    started = true;
    super.run();
  }

  @Override
  public boolean hasOwnTimeout() {
    return timeLimit != null;
  }

  @Override
  public boolean hasOwnTimeoutFired() {
    return ownTimeout != null && failureNow() == ownTimeout;
  }

  @Override
  public boolean isHidden() {
    return true;
  }

  @Override
  public boolean hasCallbacks() {
    return stage.hasCallbacks();
  }

  @Override
  protected void onDone() {
    super.onDone();
    if (timeLimit != null) {
      timeLimit.cancel();
    }
    Object task = task();
    if (stage.chain.stages.helpers.deadlines.isCurrentThread()) {
      stage.chain.stages.completeLater(stage, () -> publish(task));
    } else {
      publish(task);
    }
  }

  /** Gives the stage the outcome of the given task. It may be called again. */
  void publish(Object task) {
    Throwable failure = failureNow();
    if (isCancelled()) {
      stage.failFromTask(new CancellationException("The task was cancelled"));
    } else if (failure == null) {
      stage.completeFromTask(result());
    } else {
      fail(task, failure);
    }
    stage.chain.task = null;
  }

  private void fail(Object task, Throwable failure) {
    try {
      record(task, failure);
    } finally {
      // Bare, a CancellationException would mark the stage as cancelled, which callers may ignore.
      stage.failFromTask(
          failure instanceof CancellationException
              ? new CompletionException("The task threw CancellationException", failure)
              : failure);
    }
  }

  private void record(Object task, Throwable failure) {
    FailureReporter failures = owner().failures();
    if (!failures.events.hasFailureListener() && !stage.failureWillLeaveChain()) {
      keepUntilRead(FailureIndex.record(failures.unread, stage.chain, task, failure, false));
    }
  }

  private V result() {
    try {
      return get();
    } catch (InterruptedException | ExecutionException e) {
      throw new AssertionError("A future that has succeeded cannot wait or fail", e);
    }
  }
}
