package dev.millrace.engine.task;

import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.report.FailureReporter;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The time by which a task must start. A {@link PoolFuture} fails at that time, even if every
 * worker is stuck. Any other task has no future to fail, so it runs late instead.
 *
 * <p>A worker cancels this time-out and then reads the clock. If it was too late to stop the
 * deadline thread, it too finds the deadline passed. So the time-out never fails a started task.
 */
public final class QueueTimeout extends HelperTask {
  private final FailureReporter failures;
  private final @Nullable PoolFuture<?> future;
  private final long nanos;

  /** Lets repeated calls of {@link #cancel} skip a fence. A stale value does no harm. */
  private boolean stopped;

  /** Kept by the deadline thread for its next try. */
  private @Nullable TimeoutException cause;

  public QueueTimeout(
      HelperExecutor deadlines,
      FailureReporter failures,
      @Nullable PoolFuture<?> future,
      long nanos) {
    super(deadlines, nanos);
    this.failures = failures;
    this.future = future;
    this.nanos = nanos;
  }

  /** Called once the future can find this time-out through its entry. */
  public void start() {
    if (future == null) {
      return;
    }
    scheduleAsTimeout();
    // A future cancels its time-out when it completes, but it may have completed before it had one.
    if (future.isDone()) {
      cancel();
    }
  }

  @Override
  public void cancel() {
    if (future != null && !stopped) {
      super.cancel();
      stopped = true;
    }
  }

  @Override
  protected void run() {
    if (future != null) {
      cause = cause != null ? cause : newCause();
      future.timeOut(cause, Kind.QUEUE_TIMEOUT);
    }
  }

  private TimeoutException newCause() {
    return failures.newTimeout(Text.duration(nanos) + " in the queue");
  }

  /** Called by the thread that is about to run the task, after {@link #cancel}. */
  public void checkAtStart(Runnable task) {
    if (!isDue()) {
      return;
    }
    if (future != null) {
      runOnWorker(future);
      return;
    }
    try {
      failures.runsLate(task, nanos);
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure); // The task must run all the same.
    }
  }

  /** Waits for memory as the deadline thread does, so that the future fails with a time-out. */
  private void runOnWorker(PoolFuture<?> late) {
    TimeoutException own = null;
    while (true) {
      try {
        own = own != null ? own : newCause();
        late.timeOut(own, Kind.QUEUE_TIMEOUT);
        return;
      } catch (Error failure) {
        HeapGuard.pauseOrThrow(failure);
      }
    }
  }
}
