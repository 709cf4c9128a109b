package dev.millrace.engine.helper;

import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.internal.timer.ManualTime;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.function.BiPredicate;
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
  public final HelperExecutor threadStarter =
      new HelperExecutor(this, HelperExecutor.MAX_THREADS, null);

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

  /** The helper threads that are running a task. Null unless the clock is manual. */
  final @Nullable Map<Thread, Run> runs;

  private final HelperExecutor[] all;

  /** The task that a thread is running, by its number among the executor's tasks. */
  record Run(HelperExecutor executor, long number) {}

  /** Time-outs and rates are on the given clock, or with null in real time. */
  public Helpers(
      String poolName,
      TerminationGuard guard,
      Maintenance maintenance,
      ErrorHandler errorHandler,
      @Nullable ManualTime clock) {
    this.threadFactory =
        new CleanThreadFactory(
            poolName + "-notifier", Thread.currentThread().getContextClassLoader());
    this.guard = guard;
    this.maintenance = maintenance;
    this.errorHandler = errorHandler;
    runs = clock == null ? null : new ConcurrentHashMap<>();
    deadlines = new HelperExecutor(this, HelperExecutor.MAX_THREADS, clock);
    rates =
        clock == null ? threadStarter : new HelperExecutor(this, HelperExecutor.MAX_THREADS, clock);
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

  /** Returns whether a task is running, blocked or not. */
  public boolean isBusy() {
    for (HelperExecutor executor : all) {
      if (executor.busy() > 0) {
        return true;
      }
    }
    return false;
  }

  /**
   * Returns whether a task is due or running.
   *
   * @param butForGates whether to leave out the tasks that a manual clock is holding back
   * @param isBlocked picks running tasks to leave out, by their thread and number. It is asked only
   *     in a pool on a manual clock.
   */
  public boolean hasWork(boolean butForGates, BiPredicate<Thread, Long> isBlocked) {
    for (HelperExecutor executor : all) {
      if (executor.hasWork(butForGates, isBlocked)) {
        return true;
      }
    }
    return false;
  }

  /** Lets the threads end as soon as they have no task. */
  public void close() {
    for (HelperExecutor executor : all) {
      executor.close();
    }
  }
}
