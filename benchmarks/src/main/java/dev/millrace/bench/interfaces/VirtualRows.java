package dev.millrace.bench.interfaces;

import dev.millrace.MillraceExecutor;
import dev.millrace.bench.interfaces.Contender.Meter;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** The rows for {@code virtualThreads()}. Before Java 21 there are none. */
final class VirtualRows {
  private static final int LIMIT = 100_000;
  private static final long WAIT_NANOS = 10_000_000;
  private static final int FEW_THREADS = 1_000;

  static final List<Row> ALL =
      Runtime.version().feature() < 21
          ? List.of()
          : List.of(
              row("virtual", List.of(10, 2_000), () -> {}),
              row("virtual-waits", List.of(1_000, LIMIT), VirtualRows::waitForReply),
              new Row(
                  "virtual-monitoring",
                  List.of(LIMIT),
                  List.of(
                      new Contender(Row.MILLRACE, Monitoring::new),
                      new Contender(
                          "itself, with 1,000 threads", unused -> new Monitoring(FEW_THREADS)))));

  private VirtualRows() {}

  private static Row row(String name, List<Integer> batchSizes, Runnable task) {
    Semaphore permits = new Semaphore(LIMIT);
    Runnable releasing =
        () -> {
          task.run();
          permits.release();
        };
    return Row.row(
            name, batchSizes, VirtualRows::pool, (pool, size) -> run(pool, size, () -> {}, task))
        .beside(
            "a thread per task, and a semaphore for submitters",
            VirtualRows::jdk,
            (pool, size) -> run(pool, size, permits::acquireUninterruptibly, releasing))
        .beside(
            "a thread per task, and a semaphore for tasks",
            VirtualRows::jdk,
            (pool, size) ->
                run(
                    pool,
                    size,
                    () -> {},
                    () -> {
                      permits.acquireUninterruptibly();
                      releasing.run();
                    }));
  }

  private static MillraceExecutor pool() {
    return Rows.builder().virtualThreads().threads(LIMIT).build();
  }

  /** By reflection, since this module is compiled for Java 17. */
  private static ExecutorService jdk() throws ReflectiveOperationException {
    return (ExecutorService)
        Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
  }

  private static void run(Executor pool, int size, Runnable beforeSubmit, Runnable task)
      throws InterruptedException {
    var done = new CountDownLatch(size);
    Runnable counted =
        () -> {
          task.run();
          done.countDown();
        };
    for (int i = 0; i < size; i++) {
      beforeSubmit.run();
      pool.execute(counted);
    }
    done.await();
  }

  private static void waitForReply() {
    LockSupport.parkNanos(WAIT_NANOS);
  }

  /** Reads what the monitor, the console and the meters read, from a pool whose tasks all wait. */
  private static final class Monitoring implements Meter {
    private final MillraceExecutor pool = pool();
    private final CountDownLatch release = new CountDownLatch(1);
    private final int threads;

    Monitoring(int threads) throws InterruptedException {
      this.threads = threads;
      var started = new CountDownLatch(threads);
      for (int i = 0; i < threads; i++) {
        var unused =
            pool.submit(
                () -> {
                  started.countDown();
                  release.await();
                  return true;
                });
      }
      started.await();
    }

    @Override
    public double measure(long nanos) {
      long start = System.nanoTime();
      long readings = 0;
      long elapsed;
      do {
        Checks.expect("The active threads", threads, pool.stats().activeThreads());
        Checks.expect("The kind's running tasks", threads, pool.kinds().get(0).running());
        Checks.expect("The listed tasks", 256, pool.runningTasks(false).size());
        Checks.expect("The limit", LIMIT, pool.sizingAdvice().limit());
        readings++;
        elapsed = System.nanoTime() - start;
      } while (elapsed < nanos);
      return readings * 1e9 / elapsed;
    }

    @Override
    public void close() {
      release.countDown();
      pool.close();
    }
  }
}
