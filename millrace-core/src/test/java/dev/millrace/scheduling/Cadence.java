package dev.millrace.scheduling;

import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The JDK's two kinds of periodic task. */
enum Cadence {
  FIXED_RATE,
  FIXED_DELAY;

  ScheduledFuture<?> start(
      ScheduledThreadPoolExecutor scheduler,
      Runnable task,
      long first,
      long period,
      TimeUnit unit) {
    return this == FIXED_RATE
        ? scheduler.scheduleAtFixedRate(task, first, period, unit)
        : scheduler.scheduleWithFixedDelay(task, first, period, unit);
  }
}
