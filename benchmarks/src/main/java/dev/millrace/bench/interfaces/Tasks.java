package dev.millrace.bench.interfaces;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.millrace.task.Prioritized;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Workloads of tasks without results. Each task counts down its batch's latch, so a lost one hangs
 * the batch, and the parent JVM fails the row.
 */
final class Tasks {
  static final ThreadLocal<Object> CONTEXT = new ThreadLocal<>();

  private static final int PRIORITY_LEVELS = 7;
  private static final int PERIODIC_RUNS = 10;

  private Tasks() {}

  static void execute(Executor pool, int size) throws InterruptedException {
    var done = new CountDownLatch(size);
    for (int i = 0; i < size; i++) {
      pool.execute(done::countDown);
    }
    done.await();
  }

  /** Every task must see the value that its submitter had in {@link #CONTEXT}. */
  static void readContext(Executor pool, int size) throws InterruptedException {
    var done = new CountDownLatch(size);
    var wrong = new AtomicInteger();
    Object request = new Object();
    CONTEXT.set(request);
    for (int i = 0; i < size; i++) {
      pool.execute(
          () -> {
            if (!request.equals(CONTEXT.get())) {
              wrong.incrementAndGet();
            }
            done.countDown();
          });
    }
    done.await();
    Checks.expect("The tasks without their context", 0, wrong.get());
  }

  static void prioritized(Executor pool, int size) throws InterruptedException {
    var done = new CountDownLatch(size);
    for (int i = 0; i < size; i++) {
      pool.execute(new PriorityTask(i % PRIORITY_LEVELS, done));
    }
    done.await();
  }

  /** A binary tree, in which each task submits its children and does not wait for them. */
  static void fanOut(Executor pool, int size) throws InterruptedException {
    var done = new CountDownLatch(size);
    executeSubtree(pool, 1, size, done);
    done.await();
  }

  private static void executeSubtree(Executor pool, int node, int size, CountDownLatch done) {
    if (node <= size) {
      pool.execute(
          () -> {
            executeSubtree(pool, 2 * node, size, done);
            executeSubtree(pool, 2 * node + 1, size, done);
            done.countDown();
          });
    }
  }

  /** The period is so short that the scheduler sets the pace, and not the clock. */
  static void periodic(ScheduledExecutorService scheduler, int size) throws InterruptedException {
    var done = new CountDownLatch(size);
    for (int i = 0; i < size; i++) {
      var task = new PeriodicTask(done);
      task.future.complete(scheduler.scheduleAtFixedRate(task, 0, 1, MICROSECONDS));
    }
    done.await();
  }

  /** Fills a pool of one thread and a queue of one, until it is stopped. */
  static ExecutorService fill(ExecutorService pool) throws InterruptedException {
    var started = new CountDownLatch(1);
    pool.execute(
        () -> {
          started.countDown();
          try {
            new CountDownLatch(1).await();
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        });
    started.await();
    pool.execute(() -> {});
    return pool;
  }

  /** A full pool must reject every task. */
  static void rejected(Executor pool, int size) {
    int rejections = 0;
    for (int i = 0; i < size; i++) {
      try {
        pool.execute(() -> {});
      } catch (RejectedExecutionException e) {
        rejections++;
      }
    }
    Checks.expect("The rejections", size, rejections);
  }

  private record PriorityTask(int priority, CountDownLatch done)
      implements Runnable, Prioritized, Comparable<PriorityTask> {
    @Override
    public void run() {
      done.countDown();
    }

    @Override
    public int compareTo(PriorityTask other) {
      return Integer.compare(other.priority, priority);
    }
  }

  /** Cancels itself in its last run, so that every scheduler does the same number of runs. */
  private static final class PeriodicTask implements Runnable {
    final CompletableFuture<Future<?>> future = new CompletableFuture<>();
    private final CountDownLatch done;
    private int runs;

    PeriodicTask(CountDownLatch done) {
      this.done = done;
    }

    @Override
    public void run() {
      runs++;
      if (runs == PERIODIC_RUNS) {
        future.join().cancel(false);
        done.countDown();
      }
    }
  }
}
