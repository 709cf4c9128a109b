package dev.millrace.engine.lane;

import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.internal.limit.RateLimit;
import org.jspecify.annotations.Nullable;

/** Ends the pauses of the lanes' rate limits. Its methods are called without the lanes' lock. */
final class RateTimers {
  private final Lanes lanes;
  private final HelperExecutor executor;

  RateTimers(Lanes lanes, HelperExecutor executor) {
    this.lanes = lanes;
    this.executor = executor;
  }

  /** Returns a limit on the same clock as the timers. */
  RateLimit newLimit() {
    return new RateLimit(executor.clock());
  }

  /** Sets a timer if a lane's tasks wait for its rate. If that fails, a tick resumes the lane. */
  void setIfPaused(LaneQueue lane) {
    if (!lane.rate.isLimited()) {
      return;
    }
    HelperTask timer = null;
    try {
      timer = newTimer(lane);
      if (timer != null) {
        timer.schedule();
      }
    } catch (VirtualMachineError noRoom) {
      if (lane.timer == timer) {
        lane.timer = null; // Without the lock, for which there may be no stack.
      }
    }
  }

  private @Nullable HelperTask newTimer(LaneQueue lane) {
    synchronized (lanes.lock) {
      lanes.lock.lockInMonitor();
      try {
        long pause = lane.rate.pauseNanos(lane.rate.now());
        if (pause < 0 || lane.size == 0 || lane.timer != null) {
          return null;
        }
        lane.timer = HelperTask.of(executor, pause, () -> resume(lane));
        return lane.timer;
      } finally {
        lanes.lock.held = 0;
      }
    }
  }

  void cancel(LaneQueue lane) {
    HelperTask timer;
    lanes.lock.lock();
    try {
      timer = lane.timer;
      lane.timer = null;
    } finally {
      lanes.lock.held = 0;
    }
    if (timer != null) {
      timer.cancel();
    }
  }

  private void resume(LaneQueue lane) {
    lanes.lock.lock();
    try {
      lane.timer = null;
      // update() does not ask the rate of a lane that another limit holds. Its timer would then be
      // set again and again, with no delay.
      lane.rate.endPauseIfOver();
      lanes.update(lane);
      lanes.publish();
    } finally {
      lanes.lock.held = 0;
    }
    lanes.signalIfRunnable();
    setIfPaused(lane);
  }
}
