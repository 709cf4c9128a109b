package shop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;

/** Tasks that fail or are refused, and some that only seem to. */
public final class Faults {
  private static final List<Object> KEPT = new ArrayList<>();

  private Faults() {}

  private static Runnable throwing(String message) {
    return () -> {
      throw new IllegalStateException(message);
    };
  }

  static void fail() throws InterruptedException {
    ExecutorService pool =
        Executors.newFixedThreadPool(
            1,
            body -> {
              Thread thread = new Thread(body);
              thread.setUncaughtExceptionHandler((dying, thrown) -> {});
              return thread;
            });
    KEPT.add(pool);
    pool.execute(throwing("execute"));
    pool.submit(throwing("submit"));
    CompletableFuture.runAsync(throwing("runAsync"), pool);
    CompletableFuture.completedFuture(1).thenRunAsync(throwing("thenRunAsync"), pool);
    new ExecutorCompletionService<>(pool).submit(throwing("completion service"), null);

    // None of these is a task's failure.
    CompletableFuture.failedFuture(new IllegalStateException())
        .whenCompleteAsync((value, thrown) -> {}, pool);
    CompletableFuture<CompletableFuture<?>> own = new CompletableFuture<>();
    own.complete(CompletableFuture.runAsync(() -> own.join().cancel(false), pool));
    CountDownLatch last = new CountDownLatch(1);
    pool.execute(last::countDown);
    last.await();
  }

  public static final class Heartbeat {
    private Heartbeat() {}

    static void die() {
      ScheduledExecutorService timers = Executors.newScheduledThreadPool(1);
      KEPT.add(timers);
      timers.scheduleAtFixedRate(throwing("heartbeat"), 0, 1, SECONDS);
    }
  }

  public static final class Overtaken {
    private Overtaken() {}

    /** The worker of the first run stays in its hook until the second run has failed. */
    static void failSecondRun() {
      Phaser bothInHook = new Phaser(2);
      ScheduledExecutorService timers =
          new ScheduledThreadPoolExecutor(2) {
            @Override
            protected void afterExecute(Runnable task, Throwable thrown) {
              bothInHook.arriveAndAwaitAdvance();
            }
          };
      KEPT.add(timers);
      Iterator<Runnable> runs = List.<Runnable>of(() -> {}, throwing("second run")).iterator();
      timers.scheduleAtFixedRate(() -> runs.next().run(), 0, 1, MILLISECONDS);
    }
  }

  public static final class Full {
    private Full() {}

    /** Loses three tasks, and runs one in the caller. */
    static void overload() {
      ThreadPoolExecutor pool =
          new ThreadPoolExecutor(1, 1, 1, SECONDS, new ArrayBlockingQueue<>(1));
      KEPT.add(pool);
      pool.execute(new Semaphore(0)::acquireUninterruptibly);
      pool.execute(() -> {});
      try {
        pool.execute(() -> {});
        throw new AssertionError("The pool is not full");
      } catch (RejectedExecutionException expected) {
        pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
      }
      pool.execute(() -> {});
      pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardOldestPolicy());
      pool.execute(() -> {});
      pool.setRejectedExecutionHandler(new ThreadPoolExecutor.CallerRunsPolicy());
      pool.execute(() -> {});
    }
  }
}
