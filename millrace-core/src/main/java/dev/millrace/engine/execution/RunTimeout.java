package dev.millrace.engine.execution;

import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.report.FailureReporter;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.internal.support.Text;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The time limit on one run of a task.
 *
 * <p>It goes from RUNNING to STOPPED, or through FIRING to FIRED or STOPPED. The running thread
 * cannot leave while it is FIRING, so the interrupt never reaches what that thread does next.
 */
final class RunTimeout extends HelperTask {
  private enum State {
    RUNNING,
    FIRING,
    FIRED,
    STOPPED
  }

  private final AtomicReference<State> state = new AtomicReference<>(State.RUNNING);
  private final FailureReporter failures;
  private final Thread thread = Thread.currentThread();
  private final Object task;
  private final @Nullable PoolFuture<?> future;
  private final long nanos;

  RunTimeout(
      HelperExecutor deadlines,
      FailureReporter failures,
      Runnable task,
      @Nullable PoolFuture<?> future,
      long nanos) {
    super(deadlines, nanos);
    this.failures = failures;
    this.task = future == null ? task : future.task();
    this.future = future;
    this.nanos = nanos;
  }

  @Override
  protected void run() {
    if (state.get() != State.RUNNING) {
      return;
    }
    TimeoutException cause = failures.newTimeout("running for " + Text.duration(nanos));
    cause.setStackTrace(thread.getStackTrace()); // Where it was stuck says more than where we are.
    if (!state.compareAndSet(State.RUNNING, State.FIRING)) {
      return;
    }
    boolean overran = false;
    try {
      if (future == null) {
        failures.interruptOverrun(thread, task, cause);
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
      cancel();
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
