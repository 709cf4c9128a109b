package dev.millrace.engine;

import dev.millrace.internal.timer.TimerQueue;
import dev.millrace.stats.TaskFailure.Kind;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A task that runs at a fixed rate or with a fixed delay, until it fails or is cancelled. It goes
 * back into the queue only when a run and its hooks are over, so runs never overlap.
 */
class PeriodicTask extends WrappableTask<@Nullable Object> {
  final long periodNanos;
  private final boolean fixedRate;

  /** Written by its worker, and published by its return to the queue. */
  private boolean hasRun;

  PeriodicTask(
      Engine engine,
      Runnable task,
      long now,
      long delayNanos,
      long periodNanos,
      boolean fixedRate) {
    super(engine, task, null, now, delayNanos);
    this.periodNanos = periodNanos;
    this.fixedRate = fixedRate;
  }

  @Override
  public final boolean isPeriodic() {
    return true;
  }

  @Override
  final long nanosUntilDue() {
    return Long.MAX_VALUE; // No run completes it, so a stand-in would not help a waiter.
  }

  @Override
  public void run() {
    if (mayRun()) {
      runAndReset();
    } else {
      cancel(false);
    }
  }

  private boolean mayRun() {
    int state = engine.state.state();
    return state == RunState.RUNNING
        || (state == RunState.SHUTDOWN && queue().periodicOutliveShutdown);
  }

  long nextDeadline() {
    return TimerQueue.after(fixedRate ? deadline() : queue().timers.now(), periodNanos);
  }

  @Override
  Count afterRun() {
    if (!isDone() && TimerTaskQueue.isCancelled(this)) {
      cancel(false);
    }
    Count outcome = outcome();
    if (!isDone() && container() == null) {
      try {
        setDeadline(nextDeadline());
      } catch (Throwable fromClock) {
        failAndInterrupt(fromClock);
        engine.failures.periodicStopped(this, fromClock);
        return outcome;
      }
      hasRun = true;
      requeue();
    }
    return outcome;
  }

  /** For the submitter that has taken it back: returns false, and undoes that, if it has run. */
  boolean mayBeRefused() {
    if (!hasRun) {
      return true;
    }
    requeue();
    return false;
  }

  private void requeue() {
    if (!mayRun()) {
      queue().cancelBetweenRuns(this);
      return;
    }
    queue().timers.addAgain(this);
    // Paired with the outcome's swap in cancel() and with the change of state in shutdown(): either
    // they find us in the queue, or we see them here.
    VarHandle.fullFence();
    if (!mayRun()) {
      queue().cancelAtShutdown(List.of(this));
    } else if (isCancelled() && (queue().removeOnCancel || !engine.state.isRunning())) {
      engine.departures.withdraw(this);
    } else if (engine.crew.isShort(engine.state.word())) {
      engine.crew.addCoreWorker();
    }
  }

  @Override
  void reportFailure(Object task, Throwable failure) {
    engine.failures.periodicStopped(task, failure);
  }

  @Override
  void reportTimeout(Object task, TimeoutException cause, Kind kind) {
    engine.failures.countTimeout(kind);
    engine.offAlarmThread(engine.reports, () -> reportFailure(task, cause));
  }
}
