package dev.millrace.bench.interfaces;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;

/** What a user would write on the JDK alone. */
final class JdkPools {
  /** No task here blocks unless its row says so, so more threads would only contend. */
  static final int CPUS = Runtime.getRuntime().availableProcessors();

  private JdkPools() {}

  static ExecutorService fixed() {
    return Executors.newFixedThreadPool(CPUS);
  }

  static ThreadPoolExecutor fixedOn(BlockingQueue<Runnable> queue) {
    return new ThreadPoolExecutor(CPUS, CPUS, 0, SECONDS, queue);
  }

  /** Returns a pool whose submitters wait for room in the queue. */
  static ExecutorService blockingOn(BlockingQueue<Runnable> queue) {
    ThreadPoolExecutor pool = fixedOn(queue);
    pool.setRejectedExecutionHandler(
        (task, unused) -> {
          try {
            queue.put(task);
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RejectedExecutionException(e);
          }
        });
    return pool;
  }

  /** Returns an executor that carries a thread-local from the submitter to the task. */
  static Executor propagating(ThreadLocal<Object> local, Executor pool) {
    return task -> {
      Object captured = local.get();
      pool.execute(
          () -> {
            Object previous = local.get();
            local.set(captured);
            try {
              task.run();
            } finally {
              local.set(previous);
            }
          });
    };
  }
}
