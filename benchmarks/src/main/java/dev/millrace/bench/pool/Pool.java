package dev.millrace.bench.pool;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.bench.measure.ThreadUsage;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.Blackhole;

/** The pool of one fork, and any threads that compete with it. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls open().
public class Pool {
  @Param("millrace")
  String contender;

  @Param("2")
  int workers;

  /** Whether every worker has its thread before the first task. */
  @Param("true")
  boolean prestarted;

  /** Whether other threads keep every core busy. */
  @Param("false")
  boolean busy;

  /** Threads that belong to no pool, and only sleep. */
  @Param("0")
  int bystanders;

  @Param("10000")
  int capacity;

  ExecutorService executor;

  /** The JVM's and JMH's threads: those that were there before the pool. */
  Set<Long> otherThreads;

  private final Semaphore bystandersLeave = new Semaphore(0);
  private volatile boolean closed;

  @Setup
  public void open() throws InterruptedException {
    for (int i = 0; i < bystanders; i++) {
      new Thread(bystandersLeave::acquireUninterruptibly, "bystander-" + i).start();
    }
    otherThreads = ThreadUsage.liveThreads();
    executor = Contenders.open(contender, workers, capacity);
    if (prestarted) {
      startAllWorkers();
    }
    for (int i = 0; busy && i < Runtime.getRuntime().availableProcessors(); i++) {
      new Thread(this::keepCoreBusy, "rival-" + i).start();
    }
  }

  @TearDown
  public void close() {
    closed = true;
    bystandersLeave.release(bystanders);
    executor.shutdownNow();
  }

  /** Occupies every worker at once, since not every pool has a way to prestart them. */
  private void startAllWorkers() throws InterruptedException {
    var started = new CountDownLatch(workers);
    var leave = new Semaphore(0);
    for (int i = 0; i < workers; i++) {
      executor.execute(
          () -> {
            started.countDown();
            leave.acquireUninterruptibly();
          });
    }
    boolean allStarted = started.await(20, SECONDS);
    leave.release(workers);
    if (!allStarted) {
      throw new IllegalStateException(contender + " did not start " + workers + " workers");
    }
  }

  private void keepCoreBusy() {
    while (!closed) {
      Blackhole.consumeCPU(1_000);
    }
  }
}
