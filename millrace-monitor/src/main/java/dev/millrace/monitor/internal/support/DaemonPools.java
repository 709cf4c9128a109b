package dev.millrace.monitor.internal.support;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Supplier;

/**
 * Makes this module's thread pools. They are the JDK's, since a Millrace pool would itself be
 * monitored, and would take settings that are meant for the application's pools.
 */
public final class DaemonPools {
  private static final long IDLE_SECONDS = 30;

  private DaemonPools() {}

  /** Returns a pool that starts each task at once, or refuses it. */
  public static ThreadPoolExecutor upTo(int threads, String name) {
    return new ThreadPoolExecutor(
        0, threads, IDLE_SECONDS, SECONDS, new SynchronousQueue<>(), named(name));
  }

  /** Returns a pool that runs tasks in order, and has a thread only while it has work. */
  public static ThreadPoolExecutor serial(
      int capacity, String name, RejectedExecutionHandler whenFull) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            1, 1, IDLE_SECONDS, SECONDS, new ArrayBlockingQueue<>(capacity), named(name), whenFull);
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** As {@link #serial}, for code of the caller's, which gets the caller's context class loader. */
  public static ThreadPoolExecutor serialForCaller(
      int capacity, String name, RejectedExecutionHandler whenFull) {
    ThreadPoolExecutor pool = serial(capacity, name, whenFull);
    pool.setThreadFactory(new CleanThreads(name, Thread.currentThread().getContextClassLoader()));
    return pool;
  }

  /** Returns a scheduler of one thread, which ignores tasks once it is shut down. */
  public static ScheduledThreadPoolExecutor timer(String name) {
    ScheduledThreadPoolExecutor timer =
        new ScheduledThreadPoolExecutor(1, named(name), new ThreadPoolExecutor.DiscardPolicy());
    timer.setRemoveOnCancelPolicy(true);
    return timer;
  }

  /** As {@link #call}, for work with no result. */
  public static void run(String name, Runnable work) {
    call(
        name,
        () -> {
          work.run();
          return true;
        });
  }

  /**
   * Does brief work on a new daemon, and returns its result or throws what it threw. An interrupt
   * is kept for afterwards. It uses no {@code CompletableFuture}, which would make the common pool
   * before an application under the agent has set that pool's properties.
   */
  public static <T> T call(String name, Supplier<T> work) {
    FutureTask<T> result = new FutureTask<>(work::get);
    Thread thread = named(name).newThread(result);
    thread.start();
    boolean interrupted = false;
    try {
      while (true) {
        try {
          thread.join();
          return result.get();
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException thrown ? thrown : new IllegalStateException(e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Awaits termination. An interrupt ends the wait, and is kept. */
  public static void await(ThreadPoolExecutor pool, Duration timeout) {
    try {
      pool.awaitTermination(timeout.toNanos(), NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static ThreadFactory named(String name) {
    return new CleanThreads(name, DaemonPools.class.getClassLoader());
  }
}
