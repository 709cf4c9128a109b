package dev.millrace.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;

/**
 * Turns a lost wake-up into a result: a wait that should take microseconds has used up its limit.
 *
 * <p>After the first loss, every later wait in that JVM fails at once. So a broken test ends
 * promptly, and a loss during jcstress's unrecorded warm-up still shows. The number of forbidden
 * samples then says nothing about how often the fault strikes.
 */
final class Watchdog {
  private static final long LIMIT_NANOS = SECONDS.toNanos(10);

  private static volatile boolean tripped;

  /** A wait that returns whether it got what it waited for. */
  interface Wait {
    boolean upTo(long nanos) throws InterruptedException;
  }

  private Watchdog() {}

  /** Returns whether the wait succeeded, and not merely by a last look at its time-out. */
  static boolean inTime(Wait wait) {
    long start = System.nanoTime();
    try {
      if (tripped || !wait.upTo(LIMIT_NANOS) || System.nanoTime() - start >= LIMIT_NANOS) {
        tripped = true;
      }
    } catch (InterruptedException e) {
      throw new AssertionError("Nothing should interrupt this wait", e);
    }
    return !tripped;
  }

  static boolean opens(CountDownLatch latch) {
    return inTime(nanos -> latch.await(nanos, NANOSECONDS));
  }

  static boolean terminates(ExecutorService pool) {
    return inTime(nanos -> pool.awaitTermination(nanos, NANOSECONDS));
  }

  /** Waits without parking, and so leaves the caller's interrupt status alone. */
  static boolean comesTrue(BooleanSupplier condition) {
    return inTime(
        nanos -> {
          long start = System.nanoTime();
          while (!condition.getAsBoolean() && System.nanoTime() - start < nanos) {
            Thread.yield();
          }
          return condition.getAsBoolean();
        });
  }
}
