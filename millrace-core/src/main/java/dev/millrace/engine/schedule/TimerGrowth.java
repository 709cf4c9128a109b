package dev.millrace.engine.schedule;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.queue.WorkerStarter;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.timer.TimerQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Adds a thread to a builder's scheduler when a timer is due and every worker is busy.
 *
 * <p>No worker waits for the timers then, so a helper task checks just after the first deadline. At
 * most one check is scheduled. When a worker goes back to waiting, a distant check is cancelled. A
 * near one stays for the next burst, so that a busy scheduler arms one a millisecond at most.
 */
public final class TimerGrowth {
  /** How late a timer may be before it gets a new thread. Most tasks end sooner than that. */
  private static final long SLACK_NANOS = 1_000_000;

  final TimerQueue timers;
  private final LiveConfig config;
  private final RunState state;
  private final Maintenance maintenance;
  private final HelperExecutor threadStarter;
  private final WorkerRegistry registry;
  private final WorkerStarter workers;
  private final AtomicReference<@Nullable Check> scheduled = new AtomicReference<>();

  private final class Check extends HelperTask {
    final long timerDeadline;
    final boolean isNear;

    Check(long timerDeadline, long untilDue) {
      // A timer that is overdue by the whole slack has just had its check.
      super(
          threadStarter,
          untilDue > -SLACK_NANOS ? TimerQueue.after(untilDue, SLACK_NANOS) : SLACK_NANOS);
      this.timerDeadline = timerDeadline;
      this.isNear = untilDue <= 0;
    }

    @Override
    protected void run() {
      if (scheduled.compareAndSet(this, null)) {
        growIfDue();
      }
    }
  }

  /** Also creates the timer queue, which calls this object back. A null clock means system time. */
  public TimerGrowth(
      LiveConfig config,
      RunState state,
      Maintenance maintenance,
      HelperExecutor threadStarter,
      WorkerRegistry registry,
      WorkerStarter workers,
      @Nullable LongSupplier clock) {
    this.config = config;
    this.state = state;
    this.maintenance = maintenance;
    this.threadStarter = threadStarter;
    this.registry = registry;
    this.workers = workers;
    this.timers = new TimerQueue(clock, this::timersUnattended);
  }

  private boolean mayGrow() {
    int count = state.workers();
    return config.traits.growsForDueTimers() && count > 0 && count < config.get().max;
  }

  boolean mayAddWorker() {
    return mayGrow() && !maintenance.needsRetry(); // Not while starts fail.
  }

  void workersChanged() {
    if (state.workers() == 0) {
      cancelCheck();
    } else if (!timers.hasWaitingConsumer()) {
      timersUnattended();
    }
  }

  /** Schedules the check. If the heap or stack is full, the housekeeper retries instead. */
  private void timersUnattended() {
    // A manual clock calls this again when it lets a timer out.
    if (!mayGrow() || (timers.gate() != null && !timers.canPoll())) {
      return;
    }
    try {
      scheduleCheck();
    } catch (VirtualMachineError noHeapOrStack) {
      cancelCheck();
      maintenance.requestRetry();
    }
  }

  private void scheduleCheck() {
    while (true) {
      Check old = scheduled.get();
      if (old != null && old.isNear) {
        return;
      }
      long first = timers.earliest();
      if (first == TimerQueue.NEVER || (old != null && old.timerDeadline <= first)) {
        return;
      }
      Check check = new Check(first, timers.realNanosUntil(first));
      StackGuard.checkForSection();
      if (scheduled.compareAndSet(old, check)) {
        if (old != null) {
          old.cancel();
        }
        check.schedule();
        if (state.workers() == 0) {
          cancelCheck(); // The last one has just ended, and may have missed this check.
        }
        return;
      }
    }
  }

  void workerWaits() {
    Check check = scheduled.get();
    if (check != null && !check.isNear) {
      cancelCheck();
    }
  }

  private void cancelCheck() {
    Check old = scheduled.get();
    if (old != null && scheduled.compareAndSet(old, null)) {
      old.cancel();
    }
  }

  /** An injected clock may stand still. Its checks are never near, so the slack has passed. */
  private boolean isOverdue() {
    return timers.hasSystemClock()
        ? timers.earliest() <= timers.now() - SLACK_NANOS
        : timers.canPoll();
  }

  private void growIfDue() {
    if (timers.hasWaitingConsumer()) {
      return; // That worker calls timersUnattended() when it leaves.
    }
    if (isOverdue() && !registry.any(worker -> !worker.innermost().isActive())) {
      workers.tryStartWorker(Integer.MAX_VALUE);
    }
    timersUnattended();
  }
}
