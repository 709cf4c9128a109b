package dev.millrace.bench.timer;

import java.util.concurrent.CountDownLatch;

/** What the benchmarks need of a scheduler. A handle is the scheduler's own object. */
interface Timers {
  Object schedule(Job job, long delayNanos);

  /** Schedules the job as a {@code Callable}, where the scheduler knows the difference. */
  Object scheduleCallable(Job job, long delayNanos);

  void cancel(Object handle);

  void stop();

  /**
   * Returns a latch that opens when a timer that is due now has run. A scheduler that leaves
   * scheduling and cancelling to its own thread has by then caught up with the earlier calls.
   */
  default CountDownLatch caughtUp() {
    var ran = new CountDownLatch(1);
    schedule(new Job(ran::countDown), 0);
    return ran;
  }
}
