package dev.millrace.engine.stage;

import dev.millrace.engine.future.ComparableFuture;
import dev.millrace.engine.future.Submissions;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.report.UnreadFailures;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The task behind {@code supply}. However it ends, it completes the caller's stage. It is
 * comparable, since it may have to wait in a user's priority queue.
 */
final class SuppliedFuture<V extends @Nullable Object> extends ComparableFuture<V> {
  final Root<V> stage;

  /** The limit on waiting and running together, if there is one. */
  private final @Nullable HelperTask timeLimit;

  /** Distinguishes a run time-out from a queue time-out when {@link #timeLimit} fires. */
  private volatile boolean started;

  /** Set when {@link #timeLimit} fires, to tell its exception from the pool's time-outs. */
  private volatile @Nullable TimeoutException ownTimeout;

  /** The caller's stage. Completing it from outside cancels the task. */
  static final class Root<V extends @Nullable Object> extends DerivingStage<V> {
    /**
     * The key of the task's failure in {@link UnreadFailures}. This stage fails with the key, so
     * that later stages inherit it, but this stage's readers get {@link #shown}. Both are set under
     * the monitor of {@link #task}, before the stage is completed.
     */
    private @Nullable CompletionException key;

    private @Nullable Throwable shown;

    /** Written only for the effect on the cache. */
    @SuppressWarnings("unused")
    private boolean prefetched;

    private Root(Stages stages, SuppliedFuture<V> task) {
      super(stages, new AtomicReference<>());
      this.task.setPlain(task); // It is published with the task, and needs no fence of its own.
    }

    @Override
    @Nullable Throwable read(@Nullable Throwable failure) {
      super.read(failure);
      return failure != null && failure == key ? shown : failure;
    }

    @Override
    public boolean complete(V result) {
      return cancelTaskIf(super.complete(result));
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
      return cancelTaskIf(super.completeExceptionally(failure));
    }

    private void completeWithResult(V result) {
      super.complete(result);
    }

    private boolean cancelTaskIf(boolean completed) {
      SuppliedFuture<?> running = task.get();
      if (completed && running != null) {
        running.cancel(true);
      }
      return completed;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
      SuppliedFuture<?> running = task.get();
      if (running != null) {
        // Cancel the task first, so that it does not keep running during this stage's callbacks.
        running.cancel(mayInterruptIfRunning);
        running.publish(running.task()); // If it has just ended in another way, that stands.
      }
      return super.cancel(mayInterruptIfRunning);
    }
  }

  SuppliedFuture(Stages stages, Callable<V> task, long timeoutNanos) {
    super(stages.owner, task, task instanceof Comparable<?> ranked ? ranked : null);
    stage = new Root<>(stages, this);
    timeLimit =
        timeoutNanos == 0
            ? null
            : HelperTask.of(stages.helpers.deadlines, timeoutNanos, () -> expire(timeoutNanos));
  }

  void submit(Submissions target) {
    try {
      if (timeLimit != null) {
        timeLimit.scheduleAsTimeout();
      }
      target.execute(this);
    } catch (Throwable refusal) {
      if (timeLimit != null) {
        timeLimit.cancelled = true; // The next call may overflow the stack.
        timeLimit.cancel();
      }
      throw refusal;
    }
  }

  private void expire(long nanos) {
    TimeoutException cause = ownTimeout;
    if (cause == null) {
      cause = owner().failures().newTimeout(Text.duration(nanos));
      ownTimeout = cause;
    }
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
    if (timeLimit != null) {
      started = true;
    }
    super.run();
  }

  /** The worker that completes this future also writes to its stage. */
  @Override
  public void prefetch() {
    super.prefetch();
    stage.prefetched = true;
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
    Object task = failureNow() == null ? task() : reportedTask();
    if (stage.stages.helpers.deadlines.isCurrentThread()) {
      stage.stages.completeLater(stage, () -> publish(task));
    } else {
      publish(task);
    }
  }

  /** Completes the stage with this future's outcome. It is idempotent and thread-safe. */
  private void publish(Object task) {
    Throwable failure = failureNow();
    if (isCancelled()) {
      stage.completeExceptionally(new CancellationException("The task was cancelled"));
    } else if (failure == null) {
      stage.completeWithResult(result());
    } else {
      fail(task, failure);
    }
    stage.task.lazySet(null);
  }

  private void fail(Object task, Throwable failure) {
    // An unwrapped CancellationException would mark the stage as cancelled, hiding the failure.
    Throwable shown =
        failure instanceof CancellationException
            ? new CompletionException("The task threw CancellationException", failure)
            : failure;
    try {
      if (!owner().failures().events.hasFailureListener()) {
        recordOnce(task, failure, shown);
      }
    } finally {
      stage.completeExceptionally(stage.key == null ? shown : stage.key);
    }
  }

  private void recordOnce(Object task, Throwable failure, Throwable shown) {
    CompletionException wrapped = PoolStage.wrap(shown); // Not under the lock: it calls toString().
    synchronized (stage.task) {
      if (stage.key != null) {
        return;
      }
      stage.shown = shown;
      if (stage.failureWillLeaveChain()) {
        stage.key = wrapped;
        return;
      }
      CompletionException key = owner().failures().unread.add(task, failure, wrapped, false);
      stage.key = key;
      keepUntilRead(() -> UnreadFailures.markRead(key));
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
