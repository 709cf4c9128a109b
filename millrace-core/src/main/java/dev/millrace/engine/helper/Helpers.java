package dev.millrace.engine.helper;

import dev.millrace.engine.state.TerminationGuard;
import java.util.concurrent.ThreadFactory;

/**
 * One pool's helper executors. There are four, so that no kind of work waits behind another kind's
 * user code. None has a thread or a timer queue until it is given a task.
 */
public final class Helpers {
  public interface ErrorHandler {
    void helperFailed(Throwable failure);
  }

  /** Callbacks may wait for each other, so they get far more threads than other work. */
  private static final int MAX_BLOCKED_CALLBACKS = 1_024;

  /** Fires time-outs. It passes all user code to the other executors. */
  public final HelperExecutor deadlines = new HelperExecutor(this, HelperExecutor.MAX_THREADS);

  /** Runs the actions that may start a worker, and so call the user's thread factory. */
  public final HelperExecutor threadStarter = new HelperExecutor(this, HelperExecutor.MAX_THREADS);

  /** Completes futures whose callbacks may block. */
  public final HelperExecutor callbacks = new HelperExecutor(this, MAX_BLOCKED_CALLBACKS);

  /** Calls listeners and the log. */
  public final HelperExecutor reports = new HelperExecutor(this, HelperExecutor.MAX_THREADS);

  final ThreadFactory threadFactory;
  final TerminationGuard guard;
  final Maintenance maintenance;
  final ErrorHandler errorHandler;

  public Helpers(
      String poolName, TerminationGuard guard, Maintenance maintenance, ErrorHandler errorHandler) {
    this.threadFactory =
        new CleanThreadFactory(
            poolName + "-notifier", Thread.currentThread().getContextClassLoader());
    this.guard = guard;
    this.maintenance = maintenance;
    this.errorHandler = errorHandler;
  }

  /** Adds threads to the executors that are blocked. Returns whether any needs another tick. */
  @SuppressWarnings("ShortCircuitBoolean") // Every executor must be ticked.
  public boolean tick() {
    return deadlines.tick() | threadStarter.tick() | callbacks.tick() | reports.tick();
  }

  /** Lets the threads end as soon as they have no task. */
  public void close() {
    deadlines.close();
    threadStarter.close();
    callbacks.close();
    reports.close();
  }
}
