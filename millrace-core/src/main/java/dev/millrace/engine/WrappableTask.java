package dev.millrace.engine;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A timer that can be decorated or carry a context. That one field costs it eight bytes. */
class WrappableTask<V extends @Nullable Object> extends TimedTask<V> {
  private @Nullable Runnable wrapper;

  WrappableTask(Engine engine, Callable<V> task, long now, long delayNanos) {
    super(engine, task, now, delayNanos);
  }

  WrappableTask(Engine engine, Runnable task, V result, long now, long delayNanos) {
    super(engine, task, result, now, delayNanos);
  }

  @Override
  final Runnable entry() {
    Runnable seen = wrapper;
    return seen == null ? this : seen;
  }

  @Override
  final void travelsAs(@Nullable Runnable wrapper) {
    this.wrapper = wrapper;
  }
}
