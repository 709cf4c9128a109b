package dev.millrace.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** In simulation, a service's callers wait only for a reason, on a pool with default bounds. */
class ServiceLoadTest {
  private static final int SEEDS = 20;

  @Test
  void slowPartnerMakesNobodyWait() {
    assertOnTimeAfter(300, Load.sleep(10), pool -> pool.arrivals(300, 15, Load.sleep(400)));
  }

  @Test
  void spikeMakesNobodyWait() {
    assertOnTimeAfter(50, Load.sleep(80), pool -> pool.arrivals(1_200, 15, Load.sleep(80)));
  }

  @Test
  void rareSlowCallsMakeNobodyWait() {
    Load mix = Load.sleep(1).mixedWith(Load.sleep(5_000), 20 / 520.0);
    assertOnTimeAfter(500, Load.sleep(1), pool -> pool.arrivals(520, 15, mix));
  }

  @Test
  void tasksThatNeverEndHoldUpNoOther() {
    forEachSeed(
        pool -> {
          pool.arrivals(10, 30, Load.sleep(10).mixedWith(Load.endless(), 0.5));
          pool.run(30);

          assertThat(pool.waitSeconds(0, 1)).isLessThan(0.1);
        });
  }

  @ParameterizedTest
  @CsvSource({"4, 0", "0.1, 0", "2, 18"})
  void waitsStartAtOnceStraightAfterComputing(double cpuMillis, double sleepMillis) {
    forEachSeed(
        pool -> {
          pool.saturate(Load.cpu(cpuMillis).then(Load.sleep(sleepMillis))).run(4);
          pool.saturate(null).submit(200, Load.sleep(1_000));
          pool.run(1);

          assertThat(pool.waitSeconds(0, 1)).isLessThan(0.3);
        });
  }

  @ParameterizedTest
  @CsvSource({"2, 0.2, 6", "4, 0.3, 8", "8, 0.5, 10"})
  void shortTasksPassEndlessComputations(int computations, double seconds, int threads) {
    forEachSeed(
        pool -> {
          pool.submit(computations, Load.cpu(1e9));
          pool.arrivals(10, 10, Load.cpu(0.01));
          pool.run(10);

          assertThat(pool.waitSeconds(0, 1)).isLessThan(seconds);
          assertThat(pool.decisions).allMatch(decision -> decision.to() <= threads);
        });
  }

  @Test
  void shortTaskPassesLongComputationsAfterOthersHaveEnded() {
    SimulatedPool pool = SimulatedPool.byDefault(1);
    for (int round = 0; round < 3; round++) {
      pool.submit(2, Load.cpu(4_000));
      pool.run(round < 2 ? 6.5 : 0.3);
    }
    pool.submit(1, Load.cpu(0.01));
    pool.run(0.2);

    assertThat(pool.unfinished()).isEqualTo(2);
  }

  @Test
  void waitsStartOnceHalfTheCpusAreFreeAgain() {
    SimulatedPool pool = new SimulatedPool(8, 1, 256, 1);
    pool.submit(4, Load.cpu(1e9));
    pool.submit(16, Load.sleep(3_000));
    pool.submit(40, Load.cpu(300));
    pool.submit(200, Load.sleep(1_000));
    pool.run(8);

    assertThat(pool.waitSeconds(0, 1)).isLessThan(2.5);
  }

  @Test
  void noNumberOfEndlessComputationsHoldsUpATaskForEver() {
    SimulatedPool pool = SimulatedPool.byDefault(1);
    pool.submit(14, Load.cpu(1e9));
    pool.submit(1, Load.cpu(1));
    pool.run(310);

    assertThat(pool.unfinished()).isEqualTo(14);
  }

  @Test
  void waitsPassEndlessComputations() {
    forEachSeed(
        pool -> {
          pool.submit(2, Load.cpu(1e9));
          pool.arrivals(300, 10, Load.sleep(100));
          pool.run(10);

          assertThat(pool.waitSeconds(1, 0.99)).isLessThan(0.02);
        });
  }

  @ParameterizedTest
  @CsvSource({"2, 0", "2, 2", "2, 10", "16, 0"})
  void longComputationsGetFewThreads(int cpus, int otherProcesses) {
    SimulatedPool pool = new SimulatedPool(cpus, 1, 256, 1);
    for (int i = 0; i < otherProcesses; i++) {
      pool.machine.addHog();
    }
    pool.submit(20 * cpus, Load.cpu(6_000));

    assertThat(pool.run(1_500).peakBusy()).isLessThanOrEqualTo(4 * cpus + 4);
    assertThat(pool.unfinished()).isZero();
  }

  /** The service is at half its capacity, and a spike brings so many times that for 0.5 s. */
  @ParameterizedTest
  @CsvSource({"20, 12, 4", "20, 12, 3", "10, 20, 4", "40, 30, 3", "5, 16, 3"})
  void thrashingServiceRecoversFromASpike(double millis, int knee, double spike) {
    double rate = 0.5 * knee / millis * 1_000;
    long recovered =
        LongStream.range(0, 50)
            .filter(
                seed -> {
                  SimulatedPool pool = SimulatedPool.byDefault(seed);
                  Load service = Load.thrashing(millis, knee);
                  pool.arrivals(rate, 15.5, service);
                  pool.run(5);
                  pool.arrivals((spike - 1) * rate, 5.5, service);
                  pool.run(10.5);
                  return pool.waitSeconds(10.5, 0.99) < 0.02 && pool.unfinished() < 2 * knee;
                })
            .count();

    assertThat(recovered).isGreaterThanOrEqualTo(49);
  }

  @ParameterizedTest
  @CsvSource({"8, 200", "20, 200", "8, 2000", "50, 1000"})
  void slowTasksThatFollowQuickOnesAreNotTakenForAnOverloadForLong(int quick, double millis) {
    forEachSeed(
        pool -> {
          pool.submit(quick, Load.sleep(20));
          pool.submit(400, Load.erratic(millis));
          pool.run(0.25 + 0.75 * millis / 1_000);

          assertThat(pool.controller.limit()).isEqualTo(256);
        });
  }

  @ParameterizedTest
  @ValueSource(doubles = {0.5, 3, 10, 25})
  void burstsThatRecurFindTheirThreadsUntilTheyStop(double secondsApart) {
    SimulatedPool pool = SimulatedPool.byDefault(1);
    for (int burst = 0; burst < 2; burst++) {
      pool.submit(200, Load.sleep(50));
      pool.run(secondsApart);
    }

    assertThat(pool.controller.limit()).isGreaterThanOrEqualTo(200);
    pool.run(60);
    assertThat(pool.controller.isAtRest()).isTrue();
  }

  @Test
  void controllersShareNothing() {
    SimulatedPool alone = SimulatedPool.byDefault(1).saturate(Load.database());
    alone.run(10);

    SimulatedPool beside = SimulatedPool.byDefault(1).saturate(Load.database());
    SimulatedPool other = SimulatedPool.byDefault(2).saturate(Load.thrashing());
    beside.machine.after(5, () -> other.run(10));
    beside.run(10);

    assertThat(beside.decisions).isNotEmpty().isEqualTo(alone.decisions);
  }

  private static void assertOnTimeAfter(double rate, Load usual, Consumer<SimulatedPool> change) {
    forEachSeed(
        pool -> {
          pool.arrivals(rate, 5, usual);
          pool.run(5);
          change.accept(pool);
          pool.run(10);

          assertThat(pool.waitSeconds(5, 1)).isLessThan(0.02);
        });
  }

  private static void forEachSeed(Consumer<SimulatedPool> test) {
    for (long seed = 0; seed < SEEDS; seed++) {
      test.accept(SimulatedPool.byDefault(seed));
    }
  }
}
