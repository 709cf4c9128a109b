package dev.millrace.engine.schedule;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A timer with a wrapper field. It is a subclass so that plain timers save eight bytes. */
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
