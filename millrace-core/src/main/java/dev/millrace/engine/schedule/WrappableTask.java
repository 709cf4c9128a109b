package dev.millrace.engine.schedule;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * A timer that can be decorated or carry a context. The field would add eight bytes to all timers.
 */
class WrappableTask<V extends @Nullable Object> extends ScheduledTask<V> {
  private @Nullable Runnable wrapper;

  WrappableTask(Timers scheduler, Callable<V> task, long now, long delayNanos) {
    super(scheduler, task, now, delayNanos);
  }

  WrappableTask(Timers scheduler, Runnable task, V result, long now, long delayNanos) {
    super(scheduler, task, result, now, delayNanos);
  }

  @Override
  public final Runnable entry() {
    Runnable seen = wrapper;
    return seen == null ? this : seen;
  }

  @Override
  public final void setEntry(@Nullable Runnable wrapper) {
    this.wrapper = wrapper;
  }
}
