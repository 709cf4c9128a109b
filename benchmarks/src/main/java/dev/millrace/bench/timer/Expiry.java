package dev.millrace.bench.timer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.bench.measure.OpenLoop;
import dev.millrace.bench.measure.Readings;
import dev.millrace.bench.measure.ThreadUsage;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** Timers that fire: very many at once, and a few on time. */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
public class Expiry {
  /** The span over which the deadlines of a drain are spread at random. */
  private static final long SPAN_NANOS = MILLISECONDS.toNanos(1_000);

  /** With a fixed seed, so that every scheduler gets the same deadlines. */
  private final SplittableRandom random = new SplittableRandom(1);

  /** The time that a drain allows for scheduling, before the first deadline. */
  private long leadNanos = MILLISECONDS.toNanos(500);

  /** Takes the time from the start of the span, when all are pending, until the last has run. */
  @Benchmark
  public void drain(Scheduler scheduler, Readings readings) throws InterruptedException {
    while (!tryDrain(scheduler, readings)) {
      leadNanos *= 2;
    }
  }

  /** Schedules a timer of 1 to 50 ms every 500 µs, and sees how long after its time each starts. */
  @Benchmark
  public void lateness(Scheduler scheduler, IterationParams iteration, Readings readings)
      throws InterruptedException {
    if (iteration.getType() == IterationType.WARMUP) {
      OpenLoop.warmUp(probe -> send(probe, scheduler.timers));
      return;
    }
    var load =
        new OpenLoop((int) (iteration.getTime().convertTo(NANOSECONDS) / OpenLoop.PERIOD_NANOS));
    load.run(OpenLoop.PERIOD_NANOS, probe -> send(probe, scheduler.timers));
    readings.medianMicros = load.lateMicros(50);
    readings.p99Micros = load.lateMicros(99);
  }

  /** Returns false, with no reading, if the span began before all the timers were in place. */
  private boolean tryDrain(Scheduler scheduler, Readings readings) throws InterruptedException {
    var unfinished = new CountDownLatch(scheduler.pending);
    var job = new Job(unfinished::countDown);

    long start = System.nanoTime() + leadNanos;
    for (int i = 0; i < scheduler.pending; i++) {
      scheduler.timers.schedule(job, start + random.nextLong(SPAN_NANOS) - System.nanoTime());
    }
    scheduler.timers.caughtUp().await();
    // Counted from here, so that work done ahead of the deadlines is not free.
    var cpu = ThreadUsage.cpuNanos(Set.of());
    boolean inTime = System.nanoTime() - start < 0;
    unfinished.await();
    if (inTime) {
      readings.perSecond = scheduler.pending * 1e9 / (System.nanoTime() - start);
      readings.cpuMicros = cpu.read() / 1e3;
    }
    return inTime;
  }

  private void send(OpenLoop.Probe probe, Timers timers) {
    long delayNanos = random.nextLong(MILLISECONDS.toNanos(1), MILLISECONDS.toNanos(50));
    probe.postpone(delayNanos);
    timers.schedule(new Job(probe), delayNanos);
  }
}
