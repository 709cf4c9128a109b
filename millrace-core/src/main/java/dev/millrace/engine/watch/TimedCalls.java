package dev.millrace.engine.watch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.internal.support.Text;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Calls one pool's methods on another thread, so that the caller can give up on a slow one.
 *
 * <p>A call is <em>overdue</em> from when its caller gives up until it returns. Meanwhile further
 * calls fail at once, so a method that hangs costs one wait and one thread, however often it is
 * wanted. No wait ends at an interrupt, which stays set.
 */
public final class TimedCalls {
  /** Has threads only while some pool's own getters are being read. Guarded by the class. */
  private static @Nullable Executor readers;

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

  /** One call. It is no CompletableFuture, whose class fixes the common pool's size as it loads. */
  private final class Call<T> implements Runnable {
    private final Supplier<T> body;
    private final Consumer<T> ifLate;
    private final CountDownLatch done = new CountDownLatch(1);

    /** Set by whichever is first: the thread that has the outcome, or the caller that gives up. */
    private final AtomicBoolean decided = new AtomicBoolean();

    // Written before the above is set.
    private @Nullable T result;
    private @Nullable Throwable failure;

    Call(Supplier<T> body, Consumer<T> ifLate) {
      this.body = body;
      this.ifLate = ifLate;
    }

    @Override
    public void run() {
      try {
        result = body.get();
      } catch (Throwable thrown) {
        failure = thrown;
      }
      if (decided.compareAndSet(false, true)) {
        done.countDown();
        return;
      }
      try {
        if (result != null) {
          ifLate.accept(result);
        }
      } finally {
        overdue.decrementAndGet();
      }
    }

    T outcomeWithin(Duration limit) {
      if (!await(nanos -> done.await(nanos, NANOSECONDS), limit)) {
        // Counted first, so that run() never takes it below zero and hides another overdue call.
        overdue.incrementAndGet();
        if (decided.compareAndSet(false, true)) {
          throw new Failure("its methods did not return within " + Text.duration(limit.toNanos()));
        }
        overdue.decrementAndGet();
      }
      if (failure != null) {
        throw new Failure("it", failure);
      }
      return Objects.requireNonNull(result);
    }
  }

  private static synchronized Executor readers() {
    if (readers == null) {
      readers =
          new ThreadPoolExecutor(
              0,
              Integer.MAX_VALUE,
              2,
              SECONDS,
              new SynchronousQueue<>(),
              CleanThreadFactory.forHelpers("millrace-watch"));
    }
    return readers;
  }

  /** Returns the result of the JDK's own getter, which is quick but can throw in a mock. */
  static <T> T directly(Supplier<T> getter) {
    try {
      return getter.get();
    } catch (RuntimeException thrown) {
      throw new Failure("it", thrown);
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
    return call(readers(), limit, getter, late -> {});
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
    Call<T> pending = new Call<>(call, ifLate);
    try {
      thread.execute(pending);
    } catch (OutOfMemoryError | RuntimeException noThread) {
      throw new Failure("starting a thread to call it", noThread);
    }
    return pending.outcomeWithin(limit);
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
