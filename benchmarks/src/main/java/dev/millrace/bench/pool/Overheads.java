package dev.millrace.bench.pool;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.bench.measure.Readings;
import dev.millrace.bench.measure.ThreadUsage;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.IterationParams;

/** What a pool allocates when it is busy, and the CPU it uses when it is not. */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
public class Overheads {
  /**
   * Includes the start of the JVM's MBean server, which a first pool causes after three seconds.
   */
  private static final int SETTLING_SECONDS = 5;

  private final Burst burst = new Burst(() -> {});

  /** Counts the bytes that all threads allocate for each {@code execute}. */
  @Benchmark
  public void allocation(Pool pool, IterationParams iteration, Readings readings)
      throws InterruptedException {
    long end = System.nanoTime() + iteration.getTime().convertTo(NANOSECONDS);
    var allocated = ThreadUsage.allocatedBytes();
    long tasks = 0;
    do {
      burst.run(pool.executor, Burst.SIZE);
      tasks += Burst.SIZE;
    } while (System.nanoTime() - end < 0);
    readings.bytes = (double) allocated.read() / tasks;
  }

  /** Counts the CPU of every thread that the pool started, just after a burst and then at rest. */
  @Benchmark
  public void idle(Pool pool, Readings readings) throws InterruptedException {
    burst.run(pool.executor, Burst.SIZE);
    readings.settlingCpuMicros = cpuMicrosDuring(SETTLING_SECONDS, pool);
    readings.cpuMicros = cpuMicrosDuring(1, pool);
  }

  private static double cpuMicrosDuring(int seconds, Pool pool) throws InterruptedException {
    long nanos = 0;
    // In short steps, so that a helper thread that ends on the way is still counted.
    for (int step = 0; step < 20 * seconds; step++) {
      var cpu = ThreadUsage.cpuNanos(pool.otherThreads);
      Thread.sleep(50);
      nanos += cpu.read();
    }
    return nanos / 1e3;
  }
}
