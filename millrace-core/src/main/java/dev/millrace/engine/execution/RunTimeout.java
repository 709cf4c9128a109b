package dev.millrace.engine.execution;

import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.FailureReporter;
import dev.millrace.engine.report.TaskLabels;
import dev.millrace.engine.state.WorkerThreads;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.Text;
import dev.millrace.policy.ContextPropagator.Scope;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The time limit on one run of a task.
 *
 * <p>The state goes from RUNNING to ENDED, either directly or through FIRING. {@link #stop} waits
 * while the state is FIRING, so the interrupt never reaches the thread's next task. It stays FIRING
 * if the heap is too full to fail a future, until a later try succeeds.
 */
final class RunTimeout extends HelperTask {
  // Not an enum, whose static initializer could first run on a full heap.
  private static final int RUNNING = 0;
  private static final int FIRING = 1;
  private static final int ENDED = 2;

  private final AtomicInteger state = new AtomicInteger(); // RUNNING, with no volatile write.
  private final FailureReporter failures;
  private final WorkerThreads workers;
  private final Thread thread = Thread.currentThread();
  private final Object task;
  private final @Nullable PoolFuture<?> future;
  private final long nanos;

  /** Whether the thread was interrupted. Written while FIRING, and published by ENDED. */
  private boolean overran;

  /** Kept by the deadline thread for its next try. */
  private @Nullable TimeoutException cause;

  RunTimeout(
      HelperExecutor deadlines,
      FailureReporter failures,
      WorkerThreads workers,
      Runnable task,
      @Nullable PoolFuture<?> future,
      long nanos) {
    super(deadlines, nanos);
    this.failures = failures;
    this.workers = workers;
    this.task = future == null ? task : future.task();
    this.future = future;
    this.nanos = nanos;
  }

  @Override
  @SuppressWarnings("try") // The scope is there to be closed.
  protected void run() {
    if (state.get() == ENDED) {
      return;
    }
    cause = cause != null ? cause : newCause();
    String entered = EventDispatcher.labelsInUse ? workers.kindEnteredBy(thread) : null;
    if (!state.compareAndSet(RUNNING, FIRING) && state.get() == ENDED) {
      return;
    }
    boolean triesAgain = false;
    try (Scope scope = entered == null ? null : TaskLabels.nameBriefly(task, entered)) {
      if (future == null) {
        failures.interruptOverrun(thread, task, cause);
        overran = true;
      } else {
        overran = future.overran(thread, cause);
      }
    } catch (Error failure) {
      triesAgain = future != null && HeapGuard.isOutOfMemory(failure);
      throw failure;
    } finally {
      state.set(triesAgain ? FIRING : ENDED);
    }
  }

  private TimeoutException newCause() {
    TimeoutException made = failures.newTimeout("running for " + Text.duration(nanos));
    // Show where the task is stuck, unless that would make thousands of other time-outs later.
    made.setStackTrace(isInRush() ? new StackTraceElement[0] : thread.getStackTrace());
    return made;
  }

  /** Cancels the time-out. If it has already fired, clears its interrupt and returns true. */
  boolean stop() {
    if (tryCancelEarly()) {
      return false;
    }
    if (state.compareAndSet(RUNNING, ENDED)) {
      cancel();
      return false;
    }
    while (state.get() == FIRING) {
      Thread.yield();
    }
    if (overran) {
      Thread.interrupted();
    }
    return overran;
  }
}
