package dev.millrace.bench.agent;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.openjdk.jmh.infra.Blackhole;

/** A way to give tasks to one of the JDK's pools, which has a thread for each CPU. */
enum Call {
  EXECUTE("`execute`"),
  SUBMIT("`submit`"),
  SUPPLY_ASYNC("`supplyAsync`"),
  DECORATED("`execute`, in a decorator"),
  SCHEDULE("`schedule`"),
  ROUND_TRIP("`submit` and `get`, one at a time");

  static final int BURST = 2_000;

  final String title;

  Call(String title) {
    this.title = title;
  }

  /** The agent cannot see through this, and so looks at the submitter's stack. */
  private record Decorator(Runnable task) implements Runnable {
    @Override
    public void run() {
      task.run();
    }
  }

  ExecutorService newPool() {
    int threads = Runtime.getRuntime().availableProcessors();
    return this == SCHEDULE
        ? Executors.newScheduledThreadPool(threads)
        : Executors.newFixedThreadPool(threads);
  }

  /** Runs {@link #BURST} tasks that each consume so many tokens, and waits for them. */
  @SuppressWarnings("FutureReturnValueIgnored") // The latch tells of their end.
  void burst(ExecutorService pool, long tokens) throws InterruptedException, ExecutionException {
    CountDownLatch done = new CountDownLatch(BURST);
    for (int i = 0; i < BURST; i++) {
      Runnable task =
          () -> {
            Blackhole.consumeCPU(tokens);
            done.countDown();
          };
      switch (this) {
        case EXECUTE -> pool.execute(task);
        case SUBMIT -> pool.submit(task);
        case SUPPLY_ASYNC ->
            CompletableFuture.supplyAsync(
                () -> {
                  Blackhole.consumeCPU(tokens);
                  done.countDown();
                  return done;
                },
                pool);
        case DECORATED -> pool.execute(new Decorator(task));
        case SCHEDULE -> ((ScheduledExecutorService) pool).schedule(task, 0, NANOSECONDS);
        case ROUND_TRIP -> pool.submit(task).get();
      }
    }
    done.await();
  }
}
