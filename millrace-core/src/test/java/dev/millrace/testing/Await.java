package dev.millrace.testing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ManagedPool;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits that end as soon as they can, and fail the test if they do not end. */
public final class Await {
  /** How long a wait lasts before it fails. Only a failing test takes this long. */
  public static final Duration PATIENCE = Duration.ofSeconds(20);

  private Await() {}

  /** Waits until the condition holds. */
  public static void eventually(BooleanSupplier condition) {
    eventually("the condition holds", condition);
  }

  /** Waits until the condition holds; the description completes "Gave up waiting until". */
  public static void eventually(String description, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > PATIENCE.toNanos()) {
        throw new AssertionError("Gave up waiting until " + description);
      }
      LockSupport.parkNanos(MILLISECONDS.toNanos(1));
    }
  }

  /** Waits until the assertions pass, and throws their last failure if they never do. */
  public static void untilAsserted(Runnable assertions) {
    try {
      eventually(() -> passes(assertions));
    } catch (AssertionError gaveUp) {
      assertions.run();
    }
  }

  /** Waits for the latch. It throws no checked exception, so it fits in a {@code Runnable}. */
  public static void await(CountDownLatch latch) {
    try {
      if (!latch.await(PATIENCE.toNanos(), NANOSECONDS)) {
        throw new AssertionError("Gave up waiting for " + latch);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError("Interrupted while waiting for " + latch, e);
    }
  }

  /** Waits until the pool is idle. It throws no checked exception. */
  public static void idle(ManagedPool pool) {
    try {
      pool.awaitIdle(PATIENCE);
    } catch (InterruptedException | TimeoutException e) {
      throw new AssertionError("Gave up waiting until the pool is idle", e);
    }
  }

  /** Waits until the thread is parked, with or without a time-out. */
  public static void parked(Thread thread) {
    eventually(
        thread.getName() + " is parked",
        () -> {
          Thread.State state = thread.getState();
          return state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
        });
  }

  /** Runs the garbage collector until it has cleared the reference. */
  public static void collected(Reference<?> reference) {
    eventually(
        "the object is collected",
        () -> {
          if (!reference.refersTo(null)) {
            System.gc();
          }
          if (reference.refersTo(null)) {
            return true;
          }
          // A collection stops every other test too, so leave them time to run.
          LockSupport.parkNanos(MILLISECONDS.toNanos(50));
          return false;
        });
  }

  private static boolean passes(Runnable assertions) {
    try {
      assertions.run();
      return true;
    } catch (AssertionError notYet) {
      return false;
    }
  }
}
