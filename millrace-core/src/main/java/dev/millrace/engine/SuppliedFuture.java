package dev.millrace.engine;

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
  final PoolStage<V> stage = new PoolStage<>(new Origin(this), true);

  /** Set before it is submitted. */
  private @Nullable Alarm timeLimit;

  private volatile boolean started;

  /** Whether its stage is complete, and the callbacks that this set off have returned. */
  volatile boolean published;

  /** Set by the alarm thread, if it has ended this task and left the stage to a helper. */
  private volatile boolean leftToHelper;

  /** The failure, if it is the caller's own time-out and not one of the pool's. */
  private volatile @Nullable TimeoutException ownTimeout;

  SuppliedFuture(Engine engine, Callable<V> task) {
    super(engine, task, task instanceof Comparable<?> key ? key : null);
  }

  /** Submits it, with a limit on waiting and running together; zero for none. */
  void submit(long timeoutNanos) {
    Alarm alarm = null;
    if (timeoutNanos > 0) {
      alarm = Alarm.of(engine.alarms, timeoutNanos, () -> expire(timeoutNanos));
      timeLimit = alarm;
      alarm.arm();
    }
    try {
      engine.submissions.execute(this);
    } catch (Throwable refusal) {
      if (alarm != null) {
        alarm.disarm();
      }
      throw refusal;
    }
  }

  private void expire(long nanos) {
    TimeoutException cause =
        new TimeoutException(engine.label() + ": a task timed out after " + Text.duration(nanos));
    ownTimeout = cause;
    timeOut(cause, started ? Kind.RUN_TIMEOUT : Kind.QUEUE_TIMEOUT);
  }

  @Override
  void reportTimeout(Object task, TimeoutException cause, Kind kind) {
    if (cause == ownTimeout) {
      engine.failures.timedOutForCaller(this, task, cause, kind);
    } else {
      super.reportTimeout(task, cause, kind);
    }
  }

  @Override
  public void run() {
    started = true;
    super.run();
  }

  @Override
  boolean hasOwnTimeoutFired() {
    return ownTimeout != null && failureNow() == ownTimeout;
  }

  @Override
  boolean isHidden() {
    return true;
  }

  @Override
  boolean hasCallbacks() {
    return stage.hasCallbacks();
  }

  @Override
  protected void done() {
    super.done();
    if (timeLimit != null) {
      timeLimit.disarm();
    }

    if (hasCallbacks()) {
      leftToHelper = engine.alarms.isCurrentThread();
      engine.offAlarmThread(engine.callbacks, this::publish);
    } else {
      publish();
    }
  }

  /** Returns whether it has timed out, and no helper thread has got to its stage yet. */
  boolean awaitsHelper() {
    return leftToHelper && !stage.isDone();
  }

  /** Gives the stage this future's outcome. It may be called again. */
  void publish() {
    Throwable failure = failureNow();
    if (isCancelled()) {
      stage.settleExceptionally(new CancellationException("The task was cancelled"));
    } else if (failure instanceof CancellationException) {
      // Bare, it would mark the stage as cancelled, and its caller might ignore that.
      stage.settleExceptionally(
          new CompletionException("The task threw CancellationException", failure));
    } else if (failure != null) {
      stage.settleExceptionally(failure);
    } else {
      stage.settle(result());
    }
    published = true;
    if (failure == null) {
      stage.origin().forget();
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
