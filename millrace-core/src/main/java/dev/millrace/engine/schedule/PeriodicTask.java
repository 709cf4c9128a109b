package dev.millrace.engine.schedule;

import dev.millrace.engine.report.Outcome;
import dev.millrace.internal.timer.TimerQueue;
import dev.millrace.stats.TaskFailure.Kind;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A task that runs at a fixed rate or with a fixed delay, until it fails or is cancelled.
 *
 * <p>A turn has two parts: the run, and the worker's hooks. A decorator may hand the run to another
 * thread, so they end in either order. The later one puts the task back, and runs never overlap.
 */
class PeriodicTask extends WrappableTask<@Nullable Object> {
  private static final int RUN = 1;
  private static final int HOOKS = 2;
  private static final int TURN = RUN | HOOKS;

  /** Not a VarHandle, whose first use at each call site allocates. */
  private static final AtomicIntegerFieldUpdater<PeriodicTask> ENDED =
      AtomicIntegerFieldUpdater.newUpdater(PeriodicTask.class, "ended");

  final long periodNanos;
  private final boolean fixedRate;

  /** The parts of this turn that have ended. Whoever completes them clears it. */
  private volatile int ended;

  /** Written by whoever ends a turn, and published by its return to the queue. */
  private boolean hasRun;

  PeriodicTask(
      Timers scheduler,
      Runnable task,
      long now,
      long delayNanos,
      long periodNanos,
      boolean fixedRate) {
    super(scheduler, task, null, now, delayNanos);
    this.periodNanos = periodNanos;
    this.fixedRate = fixedRate;
  }

  @Override
  public final boolean isPeriodic() {
    return true;
  }

  @Override
  public final long nanosUntilDue() {
    return Long.MAX_VALUE; // No run completes it, so a spare would not help a waiter.
  }

  @Override
  public void run() {
    if (mayRun()) {
      runAndReset();
    } else {
      cancel(false);
    }
    runEnded();
  }

  @Override
  public final void runSkipped() {
    runEnded();
  }

  private void runEnded() {
    // While it is queued, this was a call of the user's, and no turn.
    if (container() == null && endsTurn(RUN)) {
      scheduler.guard.runHeld(this::startNextTurn);
    }
  }

  /** Notes that the user has taken it from the queue: no hooks follow, so a run ends the turn. */
  final void takenByUser() {
    ended = HOOKS;
  }

  /** Undoes {@link #takenByUser}, before the user puts it back. */
  final void returnedByUser() {
    ended = 0;
  }

  private boolean mayRun() {
    return scheduler.policies.periodicMayRun();
  }

  long nextDeadline() {
    return TimerQueue.after(fixedRate ? deadline() : scheduler.now(), periodNanos);
  }

  @Override
  public final Outcome afterRun() {
    if (!isDone() && isAnyCancelled()) {
      cancel(false);
    }
    Outcome outcome = outcomeOfTurn();
    if (scheduler.registry.isWorkerThread() && endsTurn(HOOKS)) {
      startNextTurn();
    }
    return outcome;
  }

  Outcome outcomeOfTurn() {
    return outcome();
  }

  /** Notes that a part has ended. In each turn, it returns true to one caller. */
  private boolean endsTurn(int part) {
    int seen = ended;
    while (!ENDED.compareAndSet(this, seen, seen | part)) {
      seen = ended;
    }
    return seen == (TURN ^ part);
  }

  void startNextTurn() {
    ended = 0;
    if (isDone() || container() != null) {
      return;
    }
    try {
      setDeadline(nextDeadline());
    } catch (Throwable fromClock) {
      failAndInterrupt(fromClock);
      owner().failures().report(this, fromClock, Kind.PERIODIC_STOPPED);
      return;
    }
    hasRun = true;
    requeue();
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
      scheduler.policies.cancelUnqueued(List.of(entry()));
      return;
    }
    scheduler.queue.timers.addAgain(this);
    // Paired with the outcome's swap in cancel() and with the change of state in shutdown(): either
    // they find us in the queue, or we see them here.
    VarHandle.fullFence();
    if (mayRun() && scheduler.workers.needsWorker()) {
      scheduler.workers
          .addCoreWorker(); // If the pool has terminated first, the next check sees it.
    }
    if (!mayRun()) {
      scheduler.policies.cancel(List.of(this));
    } else {
      scheduler.policies.withdrawIfCancelled(this);
    }
  }

  @Override
  protected void reportFailure(Object task, Throwable failure) {
    owner().failures().report(task, failure, Kind.PERIODIC_STOPPED);
  }

  @Override
  protected void reportTimeout(Object task, TimeoutException cause, Kind kind) {
    reportFailure(task, cause);
  }
}
