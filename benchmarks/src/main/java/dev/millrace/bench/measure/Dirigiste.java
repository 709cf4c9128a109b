package dev.millrace.bench.measure;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.aleph.dirigiste.Executors;
import io.aleph.dirigiste.Stats;
import java.util.EnumSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;

/** Sets up Dirigiste, the rival that also sizes itself. */
public final class Dirigiste {
  private Dirigiste() {}

  /** It adjusts every second: at its default of ten, a run would be over after three steps. */
  public static ExecutorService create(int maxThreads, ThreadFactory threads) {
    return new io.aleph.dirigiste.Executor(
        task -> {
          Thread thread = threads.newThread(task);
          thread.setDaemon(true);
          return thread;
        },
        new LinkedBlockingQueue<>(10_000),
        Executors.utilizationController(0.9, maxThreads),
        1,
        EnumSet.of(Stats.Metric.UTILIZATION),
        25,
        1_000,
        MILLISECONDS);
  }

  /** Submits a task to any pool, and waits if the queue is full. */
  public static void put(ExecutorService pool, Runnable task) throws InterruptedException {
    if (pool instanceof io.aleph.dirigiste.Executor dirigiste) {
      dirigiste.executeWithoutRejection(task);
    } else {
      pool.execute(task);
    }
  }
}
