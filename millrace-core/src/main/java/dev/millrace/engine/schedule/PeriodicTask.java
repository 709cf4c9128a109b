package dev.millrace.engine.schedule;

import dev.millrace.engine.report.Outcome;
import dev.millrace.internal.support.TaskFutureAccess;
import dev.millrace.internal.timer.TimerQueue;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A task that runs at a fixed rate or with a fixed delay, until it throws or is cancelled. A run
 * time-out ends only that run, whatever the run throws in answer to the interrupt.
 *
 * <p>Each cycle has two parts: the run, and the worker's hooks. A decorator may hand the run to
 * another thread, so the parts end in either order. The part that ends last requeues the task, so
 * runs never overlap. With no decorator, the run has ended before the hooks do, so the worker
 * requeues the task without that bookkeeping.
 */
class PeriodicTask extends WrappableTask<@Nullable Object> {
  private static final int RUN = 1;
  private static final int HOOKS = 2;
  private static final int BOTH = RUN | HOOKS;

  /** Not a VarHandle, whose first use at each call site allocates. */
  private static final AtomicIntegerFieldUpdater<PeriodicTask> ENDED =
      AtomicIntegerFieldUpdater.newUpdater(PeriodicTask.class, "ended");

  final long periodNanos;
  private final boolean fixedRate;

  /** A bit for each part of this cycle that has ended. The thread that ends the cycle clears it. */
  private volatile int ended;

  /** Written by the thread that ends a cycle, and published by requeueing the task. */
  private boolean hasRun;

  /** Whether this cycle has been reported as timed out. Set by the deadline thread. */
  volatile boolean timedOut;

  PeriodicTask(
      Timers scheduler,
      Runnable task,
      long now,
      long delayNanos,
      long periodNanos,
      boolean fixedRate) {
    super(scheduler, task, null, now, delayNanos);
    assert periodNanos > 0;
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
    if (scheduler.mayRun(this)) {
      runAndReset();
    } else {
      cancel(false);
    }
    runEnded();
  }

  @Override
  public final void runSkipped() {
    TaskFutureAccess.get().releaseAbandonedRun(this);
    runEnded();
  }

  private void runEnded() {
    // If the task is still queued, the user has called run() directly, which ends no cycle.
    if (container() == null && isSplit() && endsCycle(RUN)) {
      scheduler.guard.runHeld(this::startNextCycle);
    }
  }

  @Override
  final void setHeldByUser(boolean held) {
    ended = held ? HOOKS : 0; // No worker runs the hooks for it, so the run alone ends the cycle.
  }

  long nextDeadline() {
    return TimerQueue.after(fixedRate ? deadline() : scheduler.now(), periodNanos);
  }

  @Override
  public final Outcome afterRun() {
    if (!isDone() && isAnyCancelled()) {
      cancel(false);
    }
    Outcome outcome = outcomeOfCycle();
    if (scheduler.registry.isWorkerThread() && (!isSplit() || endsCycle(HOOKS))) {
      startNextCycle();
    }
    return outcome;
  }

  Outcome outcomeOfCycle() {
    return timedOut ? Outcome.FAILED : outcome();
  }

  @Override
  protected void setException(Throwable failure) {
    if (!timedOut) {
      super.setException(failure);
    }
  }

  @Override
  public boolean overran(Thread thread, TimeoutException cause) {
    if (isDone()) {
      return super.overran(thread, cause);
    }
    timedOut = true;
    owner().failures().interruptOverrun(thread, task(), cause);
    return true;
  }

  /** Returns whether the parts of this cycle may end on different threads. */
  private boolean isSplit() {
    return ended != 0 || isDecorated();
  }

  /** Records that a part has ended. Returns true to exactly one caller in each cycle. */
  private boolean endsCycle(int part) {
    int seen = ended;
    while (!ENDED.compareAndSet(this, seen, seen | part)) {
      seen = ended;
    }
    return seen == (BOTH ^ part);
  }

  void startNextCycle() {
    if (ended != 0) {
      ended = 0;
    }
    if (timedOut) {
      timedOut = false;
    }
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
    scheduler.requeue(this);
  }

  /**
   * Called when the submitter has taken this task back because of a shutdown. If the task has run
   * already, it is too late to refuse it, so this requeues it and returns false.
   */
  boolean mayBeRefused() {
    if (!hasRun) {
      return true;
    }
    scheduler.requeue(this);
    return false;
  }

  @Override
  protected void reportFailure(Object task, Throwable failure) {
    owner().failures().report(task, failure, Kind.PERIODIC_STOPPED);
  }
}
