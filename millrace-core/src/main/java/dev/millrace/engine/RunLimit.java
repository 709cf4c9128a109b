package dev.millrace.engine;

import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The time limit on one run of a task.
 *
 * <p>It goes from RUNNING to STOPPED, or through FIRING to FIRED or STOPPED. The running thread
 * cannot leave while it is FIRING, so the interrupt never reaches what that thread does next.
 */
final class RunLimit extends Alarm {
  private enum State {
    RUNNING,
    FIRING,
    FIRED,
    STOPPED
  }

  private final AtomicReference<State> state = new AtomicReference<>(State.RUNNING);
  private final Engine engine;
  private final Thread thread = Thread.currentThread();
  private final Object task;
  private final @Nullable PoolFuture<?> future;
  private final long nanos;

  private RunLimit(Engine engine, Object task, @Nullable PoolFuture<?> future, long nanos) {
    super(engine.alarms, nanos);
    this.engine = engine;
    this.task = task;
    this.future = future;
    this.nanos = nanos;
  }

  static RunLimit start(Engine engine, Runnable task, @Nullable PoolFuture<?> future, long nanos) {
    RunLimit limit = new RunLimit(engine, future == null ? task : future.task(), future, nanos);
    limit.arm();
    return limit;
  }

  @Override
  void fire() {
    if (state.get() != State.RUNNING) {
      return;
    }
    TimeoutException cause =
        new TimeoutException(
            engine.label() + ": a task timed out after running for " + Text.duration(nanos));
    cause.setStackTrace(thread.getStackTrace()); // Where it was stuck says more than where we are.
    if (!state.compareAndSet(State.RUNNING, State.FIRING)) {
      return;
    }
    boolean overran = false;
    try {
      if (future == null) {
        engine.interrupt(thread);
        engine.failures.countTimeout(Kind.RUN_TIMEOUT);
        engine.failures.timedOut(task, cause, Kind.RUN_TIMEOUT);
        overran = true;
      } else {
        overran = future.overran(thread, cause);
      }
    } finally {
      state.set(overran ? State.FIRED : State.STOPPED);
    }
  }

  /** Ends the limit. If it has fired, clears its interrupt and returns true. */
  boolean stop() {
    if (state.compareAndSet(State.RUNNING, State.STOPPED)) {
      disarm();
      return false;
    }
    while (state.get() == State.FIRING) {
      Thread.yield();
    }
    if (state.get() != State.FIRED) {
      return false;
    }
    Thread.interrupted();
    return true;
  }
}
