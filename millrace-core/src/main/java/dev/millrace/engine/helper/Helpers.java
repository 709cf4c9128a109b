package dev.millrace.engine.helper;

import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.internal.timer.ManualTime;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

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
  public final HelperExecutor deadlines;

  /** Runs the actions that may start a worker, and so call the user's thread factory. */
  public final HelperExecutor threadStarter = new HelperExecutor(this, HelperExecutor.MAX_THREADS, null);

  /** Ends the pauses of lanes' rates. It is the thread starter, unless the clock is manual. */
  public final HelperExecutor rates;

  /** Completes futures whose callbacks may block. */
  public final HelperExecutor callbacks = new HelperExecutor(this, MAX_BLOCKED_CALLBACKS, null);

  /** Calls listeners and the log. */
  public final HelperExecutor reports = new HelperExecutor(this, HelperExecutor.MAX_THREADS, null);

  final ThreadFactory threadFactory;
  final TerminationGuard guard;
  final Maintenance maintenance;
  final ErrorHandler errorHandler;

  private final HelperExecutor[] all;

  /** Time-outs and rates are on the given clock, or with null in real time. */
  public Helpers(
      String poolName, TerminationGuard guard, Maintenance maintenance, ErrorHandler errorHandler, @Nullable ManualTime clock) {
    this.threadFactory =
        new CleanThreadFactory(
            poolName + "-notifier", Thread.currentThread().getContextClassLoader());
    this.guard = guard;
    this.maintenance = maintenance;
    this.errorHandler = errorHandler;
    deadlines = new HelperExecutor(this, HelperExecutor.MAX_THREADS, clock);
    rates = clock == null ? threadStarter : new HelperExecutor(this, HelperExecutor.MAX_THREADS, clock);
    all =
        clock == null
            ? new HelperExecutor[] {deadlines, threadStarter, callbacks, reports}
            : new HelperExecutor[] {deadlines, rates, threadStarter, callbacks, reports};
  }

  /** Adds threads to the executors that are blocked. Returns whether any needs another tick. */
  public boolean tick() {
    boolean again = false;
    for (HelperExecutor executor : all) {
      again |= executor.tick();
    }
    return again;
  }

  public boolean isHelperThread() {
    for (HelperExecutor executor : all) {
      if (executor.isCurrentThread()) {
        return true;
      }
    }
    return false;
  }

  /** Returns how many helper tasks have returned. */
  public long completed() {
    long sum = 0;
    for (HelperExecutor executor : all) {
      sum += executor.completed();
    }
    return sum;
  }

  /** Returns whether no task is running or due, apart perhaps from those behind a closed gate. */
  public boolean areIdle(boolean butForGates) {
    for (HelperExecutor executor : all) {
      if (!executor.isIdle(butForGates)) {
        return false;
      }
    }
    return true;
  }

  /** Lets the threads end as soon as they have no task. */
  public void close() {
    for (HelperExecutor executor : all) {
      executor.close();
    }
  }
}
