package dev.millrace.bench.pool;

import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** How many tasks a pool finishes in a second. Each JMH thread is one submitter. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls prepare().
public class Throughput {
  /** Shorter than a standard burst, so that an iteration holds many. */
  private static final int SLOW_BURST = 400;

  private static final int SLEEPS_PER_WORKER = 10;
  private static final Callable<Boolean> EMPTY = () -> true;

  /** Calibrated once for a whole run, so that every pool gets the same work. */
  @Param("500")
  long tokensPerMicro;

  private final Future<?>[] futures = new Future<?>[Burst.SIZE];
  private final Burst empty = new Burst(() -> {});
  private final Burst oneMicro = new Burst(() -> Blackhole.consumeCPU(tokensPerMicro));
  private final Burst hundredMicros = new Burst(() -> Blackhole.consumeCPU(100 * tokensPerMicro));
  private final Burst sleeping = new Burst(Throughput::sleepOneMilli);
  private TaskTree tree;

  @Setup
  public void prepare(Pool pool) {
    tree = new TaskTree(pool.executor);
  }

  @Benchmark
  @OperationsPerInvocation(Burst.SIZE)
  public void burst(Pool pool) throws InterruptedException {
    empty.run(pool.executor, Burst.SIZE);
  }

  /** A burst as most programs write it. The latch costs about as much as the pool's own work. */
  @Benchmark
  @OperationsPerInvocation(Burst.SIZE)
  public void latchedBurst(Pool pool) throws InterruptedException {
    var done = new CountDownLatch(Burst.SIZE);
    for (int i = 0; i < Burst.SIZE; i++) {
      pool.executor.execute(done::countDown);
    }
    done.await();
  }

  @Benchmark
  @OperationsPerInvocation(10 * Burst.SIZE)
  public void longBurst(Pool pool) throws InterruptedException {
    empty.run(pool.executor, 10 * Burst.SIZE);
  }

  @Benchmark
  @OperationsPerInvocation(Burst.SIZE)
  public void submit(Pool pool) throws InterruptedException, ExecutionException {
    for (int i = 0; i < futures.length; i++) {
      futures[i] = pool.executor.submit(EMPTY);
    }
    for (Future<?> future : futures) {
      future.get();
    }
  }

  @Benchmark
  public Boolean roundTrip(Pool pool) throws InterruptedException, ExecutionException {
    return pool.executor.submit(EMPTY).get();
  }

  @Benchmark
  @OperationsPerInvocation(Burst.SIZE)
  public void oneMicro(Pool pool) throws InterruptedException {
    oneMicro.run(pool.executor, Burst.SIZE);
  }

  @Benchmark
  @OperationsPerInvocation(SLOW_BURST)
  public void hundredMicros(Pool pool) throws InterruptedException {
    hundredMicros.run(pool.executor, SLOW_BURST);
  }

  /** Scores the tasks of one worker, since the burst grows with the pool. */
  @Benchmark
  @OperationsPerInvocation(SLEEPS_PER_WORKER)
  public void sleep(Pool pool) throws InterruptedException {
    sleeping.run(pool.executor, SLEEPS_PER_WORKER * pool.workers);
  }

  @Benchmark
  @OperationsPerInvocation(TaskTree.SIZE)
  public void nested() throws InterruptedException {
    tree.run();
  }

  private static void sleepOneMilli() {
    try {
      Thread.sleep(1);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
