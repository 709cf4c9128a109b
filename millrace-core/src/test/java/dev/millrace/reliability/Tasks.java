package dev.millrace.reliability;

import static dev.millrace.testing.Await.PATIENCE;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Small tasks, and ways to pick up their outcomes. */
final class Tasks {
  static final Runnable NOTHING = () -> {};

  /** A time-out that is meant to expire. */
  static final Duration SOON = Duration.ofMillis(30);

  /** Long enough for the housekeeper to look at a pool a few times. */
  static final Duration SEVERAL_TICKS = Duration.ofMillis(300);

  /** A time-out that no test outlasts. */
  static final Duration NEVER = Duration.ofHours(1);

  private Tasks() {}

  static Runnable throwing(Throwable failure) {
    return () -> sneak(failure);
  }

  static Callable<String> failing(Throwable failure) {
    return () -> {
      sneak(failure);
      return "unreachable";
    };
  }

  /** Throws anything, checked or not, as Kotlin and Scala code can. */
  @SuppressWarnings({
    "unchecked",
    "DoNotCallSuggester"
  }) // The erased cast and the throw are the point.
  static <T extends Throwable> void sneak(Throwable failure) throws T {
    throw (T) failure;
  }

  /** Returns a task that ends only once the latch's count of such tasks are running at once. */
  static Runnable meetAt(CountDownLatch barrier) {
    return () -> {
      barrier.countDown();
      await(barrier);
    };
  }

  /** Returns the numbers from 0 up to the count, made as they are asked for. */
  static Iterable<Integer> numbers(int count) {
    return () -> IntStream.range(0, count).iterator();
  }

  /** Returns a factory of threads with an uncaught-exception handler. */
  static ThreadFactory threadsReportingTo(Consumer<Throwable> handler) {
    return worker -> {
      Thread thread = new Thread(worker);
      thread.setUncaughtExceptionHandler((failed, thrown) -> handler.accept(thrown));
      return thread;
    };
  }

  /** Gives the task to the pool, and returns false if it was refused. */
  static boolean tryExecute(Executor pool, Runnable task) {
    try {
      pool.execute(task);
      return true;
    } catch (RejectedExecutionException e) {
      return false;
    }
  }

  static <T> T resultOf(Future<T> future) {
    try {
      return future.get(PATIENCE.toNanos(), NANOSECONDS);
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      throw new AssertionError("The future has no result", e);
    }
  }

  static Throwable failureOf(Future<?> future) {
    try {
      throw new AssertionError("The future gave " + future.get(PATIENCE.toNanos(), NANOSECONDS));
    } catch (ExecutionException e) {
      return e.getCause();
    } catch (InterruptedException | TimeoutException e) {
      throw new AssertionError("The future has not failed", e);
    }
  }

  /** Stays busy for a random time below the bound, to move one side of a race against the other. */
  static void spin(Duration bound) {
    long end = System.nanoTime() + ThreadLocalRandom.current().nextLong(bound.toNanos());
    while (System.nanoTime() - end < 0) {
      Thread.onSpinWait();
    }
  }

  /** Lets at least this much time pass, for a test whose subject is a time or an absence. */
  static void pause(Duration time) {
    long start = System.nanoTime();
    eventually(() -> System.nanoTime() - start > time.toNanos());
  }
}
