package dev.millrace.scheduling;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;

/** Tasks that the scheduler's tests share. */
final class Tasks {
  static final Runnable NOTHING = () -> {};

  @SuppressWarnings("StaticAssignmentOfThrowable") // Tests look for this very object.
  static final RuntimeException FAILURE = new IllegalStateException("planned");

  static final Runnable THROWING =
      () -> {
        throw FAILURE;
      };

  private Tasks() {}

  /** Returns a task that counts its runs, and throws on the given one. */
  static Runnable throwingOnRun(int failingRun, AtomicInteger runs) {
    return () -> {
      if (runs.incrementAndGet() == failingRun) {
        throw FAILURE;
      }
    };
  }

  /**
   * Returns when a scheduler with one thread has run all that was due, since the task submitted
   * here comes after it. So a test can show that a timer has not fired without waiting for it.
   */
  static void drain(ScheduledThreadPoolExecutor scheduler) throws Exception {
    scheduler.submit(NOTHING).get();
  }
}
