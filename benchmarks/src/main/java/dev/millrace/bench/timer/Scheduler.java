package dev.millrace.bench.timer;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The scheduler of one fork. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls open().
public class Scheduler {
  /** Room for the timers of {@link Timers#caughtUp}. */
  private static final int SPARE = 100;

  @Param("millrace")
  String contender;

  @Param("1")
  int workers;

  /** How many timers the workload keeps pending. */
  @Param("1000")
  int pending;

  Timers timers;

  /** Returns a random delay of 10 to 60 minutes, for a timer that is not meant to fire. */
  static long distantDelayNanos() {
    return ThreadLocalRandom.current().nextLong(MINUTES.toNanos(10), MINUTES.toNanos(60));
  }

  @Setup
  public void open() throws InterruptedException {
    timers = Schedulers.open(contender, workers, pending + SPARE);
    timers.caughtUp().await();
  }

  @TearDown
  public void close() {
    timers.stop();
  }
}
