package dev.millrace.engine;

import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The timer round a future of ours that was given to a scheduler's {@code execute}, as {@code
 * supply} and {@code invokeAll} do. Whatever befalls the timer befalls that future, which is the
 * one that somebody waits for.
 */
final class CarrierTask extends WrappableTask<@Nullable Object> {
  private final SubmittedFuture<?> carried;

  CarrierTask(Engine engine, Runnable task, SubmittedFuture<?> carried, long now, long delayNanos) {
    super(engine, task, null, now, delayNanos);
    this.carried = carried;
  }

  @Override
  SubmittedFuture<?> submitted() {
    return carried;
  }

  @Override
  Object task() {
    return carried.task();
  }

  @Override
  Count outcome() {
    return carried.isDone() ? carried.outcome() : super.outcome();
  }

  @Override
  void reportFailure(Object task, Throwable failure) {
    // done() has passed it on, and the carried future has reported it.
  }

  @Override
  boolean overran(Thread thread, TimeoutException cause) {
    return carried.overran(thread, cause);
  }

  @Override
  protected void done() {
    super.done();
    Throwable failure = failureNow();
    if (failure != null) {
      carried.setException(failure);
    } else if (isCancelled()) {
      carried.cancel(false);
    } else {
      return;
    }
    if (taskNow() instanceof Future<?> wrapper && wrapper != carried) {
      engine.departures.cancelQuietly(wrapper);
    }
  }
}
