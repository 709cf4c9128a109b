package dev.millrace.engine;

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
  final PoolStage<V> stage = new DerivingStage<>(new StageChain(this), true);

  /** Set before it is submitted. */
  private @Nullable Alarm timeLimit;

  private volatile boolean started;

  /** The failure, if it is the caller's own time-out and not one of the pool's. */
  private volatile @Nullable TimeoutException ownTimeout;

  SuppliedFuture(Engine engine, Callable<V> task) {
    super(engine, task, task instanceof Comparable<?> key ? key : null);
  }

  /** Submits it, with a limit on waiting and running together; zero for none. */
  void submit(long timeoutNanos) {
    Alarm alarm = null;
    if (timeoutNanos > 0) {
      StackGuard.checkForSection(); // Or an overflow below could leave the alarm set.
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
  void reportFailure(Object task, Throwable failure) {
    engine.failures.tellListener(task, failure, Kind.THREW); // Else publish() has recorded it.
  }

  @Override
  void reportTimeout(Object task, TimeoutException cause, Kind kind) {
    if (cause == ownTimeout) {
      engine.failures.timedOutForCaller(task, cause, kind);
    } else {
      markCollected(); // It is reported at once instead.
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
    Object task = task();
    if (engine.alarms.isCurrentThread()) {
      engine.failures.timedOutStages.complete(stage, () -> publish(task));
    } else {
      publish(task);
    }
  }

  /** Gives the stage the outcome of the given task. It may be called again. */
  void publish(Object task) {
    Throwable failure = failureNow();
    if (isCancelled()) {
      stage.unlinkAll();
      stage.settleExceptionally(new CancellationException("The task was cancelled"));
    } else if (failure == null) {
      stage.settle(result());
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
      stage.settleExceptionally(
          failure instanceof CancellationException
              ? new CompletionException("The task threw CancellationException", failure)
              : failure);
    }
  }

  private void record(Object task, Throwable failure) {
    boolean passedOn = stage.unlinkAll();
    if (!passedOn && !engine.failures.hasListener()) {
      Uncollected.Notice notice = StageFailures.taskFailed(stage.chain, task, failure);
      if (!attach(notice)) {
        notice.close();
      }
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
