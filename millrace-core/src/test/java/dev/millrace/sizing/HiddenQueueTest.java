package dev.millrace.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** In simulation, a pool with a maxQueueDelay of 100 ms keeps an overload in its own queue. */
class HiddenQueueTest {
  private static final double DELAY = 0.1;
  private static final int SEEDS = 20;

  @ParameterizedTest
  @CsvSource({"10, 20, 1.2", "10, 20, 2", "10, 20, 5", "4, 10, 2", "4, 20, 5", "40, 50, 1.5"})
  void overloadedDatabaseGetsNoMoreThanTheDelaysWorthOfCalls(
      int connections, double millis, double factor) {
    double capacity = connections / millis * 1_000;
    for (long seed = 0; seed < SEEDS; seed++) {
      SimulatedPool pool = SimulatedPool.byDefault(seed).withDelay(DELAY);
      Load database = Load.sleep(millis).atMost(connections);
      pool.arrivals(0.7 * capacity, 5, database);
      pool.run(5);
      pool.arrivals(factor * capacity, 15, database);
      pool.run(2);

      assertThat(pool.run(8).peakBusy())
          .isLessThan((int) (1.5 * capacity * (millis / 1_000 + DELAY)));
    }
  }

  @ParameterizedTest
  @CsvSource({"300, 10, 400", "300, 10, 150", "100, 50, 1000", "1000, 5, 200"})
  void slowPartnerStillGetsThreads(double rate, double millis, double slowMillis) {
    assertOnTimeAfter(
        rate, Load.sleep(millis), pool -> pool.arrivals(rate, 15, Load.sleep(slowMillis)));
  }

  @Test
  void spikeStillGetsThreads() {
    assertOnTimeAfter(50, Load.sleep(80), pool -> pool.arrivals(1_200, 15, Load.sleep(80)));
  }

  @Test
  void rareSlowCallsStillGetThreads() {
    Load mix = Load.sleep(1).mixedWith(Load.sleep(5_000), 20 / 520.0);
    assertOnTimeAfter(500, Load.sleep(1), pool -> pool.arrivals(520, 15, mix));
  }

  @Test
  void erraticTasksStillGetThreads() {
    assertOnTimeAfter(200, Load.erratic(50), pool -> pool.arrivals(600, 15, Load.erratic(50)));
  }

  private static void assertOnTimeAfter(double rate, Load usual, Consumer<SimulatedPool> change) {
    assertThat(LongStream.range(0, SEEDS))
        .allSatisfy(
            seed -> {
              SimulatedPool pool = SimulatedPool.byDefault(seed).withDelay(DELAY);
              pool.arrivals(rate, 5, usual);
              pool.run(5);
              change.accept(pool);
              pool.run(10);

              assertThat(pool.waitSeconds(5, 0.99)).isLessThan(DELAY / 2);
            });
  }
}
