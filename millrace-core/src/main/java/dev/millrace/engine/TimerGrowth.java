package dev.millrace.engine;

import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.timer.TimerQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Adds a thread to a builder's scheduler when a timer is due and every worker is busy.
 *
 * <p>No worker watches the timers then, so an alarm does: one at a time, set for just after the
 * first deadline, and called off when a worker goes back to waiting.
 */
final class TimerGrowth {
  /** How late a timer may be before it is owed a thread. Most tasks end sooner than that. */
  private static final long SLACK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private final Engine engine;
  private final TimerTaskQueue queue;
  private final AtomicReference<@Nullable Check> armed = new AtomicReference<>();

  private final class Check extends Alarm {
    final long timerDeadline;

    Check(long timerDeadline, long delayNanos) {
      super(engine.errands, TimerQueue.after(SLACK_NANOS, delayNanos));
      this.timerDeadline = timerDeadline;
    }

    @Override
    void fire() {
      if (armed.compareAndSet(this, null)) {
        growIfOwed();
      }
    }
  }

  TimerGrowth(Engine engine, TimerTaskQueue queue) {
    this.engine = engine;
    this.queue = queue;
  }

  boolean mayGrow() {
    int workers = engine.state.workers();
    return engine.safeChoices && workers > 0 && workers < engine.crew.sizes().max();
  }

  /** Sets the alarm, or if there is no heap or stack for that, leaves it to the housekeeper. */
  void timersUnattended() {
    if (!mayGrow()) {
      return;
    }
    try {
      armUnlessArmed();
    } catch (VirtualMachineError noHeapOrStack) {
      workerIdle();
      engine.crew.retryLater();
    }
  }

  private void armUnlessArmed() {
    while (true) {
      Check old = armed.get();
      long first = queue.timers.earliest();
      if (first == TimerQueue.NEVER || (old != null && old.timerDeadline <= first)) {
        return;
      }
      Check check = new Check(first, queue.timers.realNanosUntil(first));
      StackGuard.checkForSection();
      if (armed.compareAndSet(old, check)) {
        if (old != null) {
          old.disarm();
        }
        check.arm();
        if (engine.state.workers() == 0) {
          workerIdle(); // The last one has just ended, and may have missed this check.
        }
        return;
      }
    }
  }

  void workerIdle() {
    Check old = armed.get();
    if (old != null && armed.compareAndSet(old, null)) {
      old.disarm();
    }
  }

  private void growIfOwed() {
    if (queue.timers.isAttended()) {
      return; // That worker calls timersUnattended() when it leaves.
    }
    try {
      if (queue.hasDue() && !engine.roster.any(worker -> !worker.innermost().isActive())) {
        engine.crew.start(null, engine.crew.sizes().max());
      }
    } catch (Throwable logged) {
      // The timers are still unattended, so we will try again.
    }
    timersUnattended();
  }
}
