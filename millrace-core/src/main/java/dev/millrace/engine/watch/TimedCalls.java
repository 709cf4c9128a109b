package dev.millrace.engine.watch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.internal.support.Text;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Calls one pool's methods on another thread, so that the caller can give up on a slow one.
 *
 * <p>A call is <em>overdue</em> from when its caller gives up until it returns. Meanwhile further
 * calls fail at once, so a method that hangs costs one wait and one thread, however often it is
 * wanted. No wait ends at an interrupt, which stays set.
 */
public final class TimedCalls {
  /** Has threads only while some watched pool with getters of its own is being read. */
  private static final Executor READERS =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          2,
          SECONDS,
          new SynchronousQueue<>(),
          task -> CleanThreadFactory.helper("millrace-watch", task));

  private final AtomicInteger overdue = new AtomicInteger();

  /** Whether the last sample took longer than its limit. Written by the thread that took it. */
  private volatile boolean slow;

  /** A call threw, or did not return in time. The message can follow "since". */
  public static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Failure(String reason) {
      super(reason);
    }

    Failure(String method, Throwable cause) {
      super(method + " threw " + Text.oneLine(cause), cause);
    }
  }

  boolean isOverdue() {
    return overdue.get() > 0;
  }

  /**
   * Returns the result of a getter that is called again and again. After one that was too slow,
   * nobody waits for the next: it only runs to find out whether it has become quick.
   */
  <T> T sample(Duration limit, Supplier<T> getter) {
    return read(
        slow ? Duration.ZERO : limit,
        () -> {
          long start = System.nanoTime();
          try {
            return getter.get();
          } finally {
            slow = System.nanoTime() - start > limit.toNanos();
          }
        });
  }

  <T> T read(Duration limit, Supplier<T> getter) {
    return call(READERS, limit, getter, late -> {});
  }

  /**
   * Returns the result of a call.
   *
   * @param ifLate gets the result on the other thread, if the caller has given up by then
   * @throws Failure if there is none within the limit
   */
  <T> T call(Executor thread, Duration limit, Supplier<T> call, Consumer<T> ifLate) {
    if (isOverdue()) {
      throw new Failure("an earlier call of one of its methods has not returned");
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    CountDownLatch done = new CountDownLatch(1);
    try {
      thread.execute(() -> run(call, result, done, ifLate));
    } catch (OutOfMemoryError | SecurityException noThread) {
      throw new Failure("starting a thread to call it", noThread);
    }
    if (!await(nanos -> done.await(nanos, NANOSECONDS), limit)) {
      // Counted first, so that run() never takes it below zero and hides another overdue call.
      overdue.incrementAndGet();
      if (result.cancel(false)) {
        throw new Failure("its methods did not return within " + Text.duration(limit.toNanos()));
      }
      overdue.decrementAndGet();
    }
    try {
      return result.join();
    } catch (CompletionException e) {
      throw new Failure("it", Objects.requireNonNullElse(e.getCause(), e));
    }
  }

  private <T> void run(
      Supplier<T> call, CompletableFuture<T> result, CountDownLatch done, Consumer<T> ifLate) {
    try {
      T value = call.get();
      if (!result.complete(value)) {
        ifLate.accept(value);
      }
    } catch (Throwable failure) {
      result.completeExceptionally(new CompletionException(failure));
    } finally {
      if (result.isCancelled()) {
        overdue.decrementAndGet();
      }
      done.countDown();
    }
  }

  /** Takes a permit, or returns false if there is none within the limit. */
  public static boolean acquire(Semaphore permits, Duration limit) {
    return await(nanos -> permits.tryAcquire(nanos, NANOSECONDS), limit);
  }

  private interface Wait {
    boolean await(long nanos) throws InterruptedException;
  }

  private static boolean await(Wait wait, Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return wait.await(deadline - System.nanoTime());
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
