package dev.millrace.engine.schedule;

import dev.millrace.engine.execution.TaskCanceller;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.task.SubmittedFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The timer that wraps a {@link SubmittedFuture} passed to a scheduler's {@code execute}, as by
 * {@code supply} and {@code invokeAll}. The timer's failure or cancellation is forwarded to that
 * future, because callers wait for the future and not for the timer.
 */
final class CarrierTask extends WrappableTask<@Nullable Object> {
  private final SubmittedFuture<?> carried;

  CarrierTask(
      Timers scheduler, Runnable task, SubmittedFuture<?> carried, long now, long delayNanos) {
    super(scheduler, task, null, now, delayNanos);
    this.carried = carried;
  }

  @Override
  public SubmittedFuture<?> submitted() {
    return carried;
  }

  @Override
  public Object task() {
    return carried.task();
  }

  @Override
  public Outcome outcome() {
    return carried.isDone() ? carried.outcome() : super.outcome();
  }

  @Override
  protected void reportFailure(Object task, Throwable failure) {
    // onDone() has forwarded the failure, and the carried future has reported it.
  }

  @Override
  public boolean overran(Thread thread, TimeoutException cause) {
    return carried.overran(thread, cause);
  }

  @Override
  protected void onDone() {
    super.onDone();
    Throwable failure = failureNow();
    if (failure != null) {
      carried.failFromOutside(failure);
    } else if (isCancelled()) {
      carried.cancel(false);
    } else {
      return;
    }
    if (taskNow() instanceof Future<?> wrapper && wrapper != carried) {
      TaskCanceller.cancelQuietly(wrapper, owner().failures().events);
    }
  }
}
