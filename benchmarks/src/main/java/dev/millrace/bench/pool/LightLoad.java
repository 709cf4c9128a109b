package dev.millrace.bench.pool;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.bench.measure.OpenLoop;
import dev.millrace.bench.measure.Readings;
import dev.millrace.bench.measure.ThreadUsage;
import java.util.Set;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.IterationParams;

/** One task every 500 µs: how soon it starts, and the CPU it takes, the generator's included. */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
public class LightLoad {
  @Setup
  public void warmUp(Pool pool) throws InterruptedException {
    OpenLoop.warmUp(pool.executor::execute);
  }

  @Benchmark
  public void trickle(Pool pool, IterationParams iteration, Readings readings)
      throws InterruptedException {
    int tasks = (int) (iteration.getTime().convertTo(NANOSECONDS) / OpenLoop.PERIOD_NANOS);
    var load = new OpenLoop(tasks);
    var cpu = ThreadUsage.cpuNanos(Set.of());
    load.run(OpenLoop.PERIOD_NANOS, pool.executor::execute);
    readings.cpuMicros = cpu.read() / 1e3 / tasks;
    readings.medianMicros = load.lateMicros(50);
    readings.p99Micros = load.lateMicros(99);
  }
}
