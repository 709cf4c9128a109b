package dev.millrace.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.sizing.SimulatedPool.Score;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In simulation, the controller follows changes, bursts, outages and tasks that meet. */
class ChangingLoadTest {
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void eachPhaseSettlesInTenSeconds(long seed) {
    SimulatedPool pool = SimulatedPool.selfSizing(seed);

    assertSettles(pool, Load.cpu(4), 500, 3);
    assertSettles(pool, Load.sleep(50), 2560, 128);
    assertSettles(pool, Load.database(), 500, 15);
    assertSettles(pool, Load.mixed(), 1000, 32);
    assertSettles(pool, Load.cpu(4), 500, 3);
  }

  @Test
  void fullDatabaseAfterSleepingTasksIsFoundInNinetyNineRunsOfAHundred() {
    long recovered =
        LongStream.range(0, 100)
            .filter(
                seed -> {
                  SimulatedPool pool = SimulatedPool.selfSizing(seed).saturate(Load.sleep(50));
                  pool.run(4 + seed / 20.0);
                  pool.saturate(Load.database()).run(10);
                  Score score = pool.run(10);
                  return score.meanBusy() <= 15 && score.throughput() >= 0.85 * 500;
                })
            .count();

    assertThat(recovered).isGreaterThanOrEqualTo(99);
  }

  @Test
  void workThatChangesOnlyInItsCpuUseIsNoticedAtAnyMoment() {
    for (int seed = 0; seed < 300; seed++) {
      SimulatedPool pool = SimulatedPool.selfSizing(seed).saturate(Load.database());
      pool.run(2 + seed / 50.0);

      assertThat(pool.saturate(Load.mixed()).run(4).throughput()).isGreaterThan(750);
    }
  }

  /** Any start that is not all computing, such as a cold JVM's, begins a search for the knee. */
  @Test
  void workThatTurnsToComputingOnlyKeepsEveryCpuBusy() {
    for (int seed = 0; seed < 20; seed++) {
      SimulatedPool pool = SimulatedPool.selfSizing(seed);
      pool.saturate(Load.cpu(3).then(Load.sleep(1))).run(0.6);
      pool.saturate(Load.cpu(4)).run(1);

      for (int tick = 0; tick < 200; tick++) {
        assertThat(pool.run(0.05).meanBusy()).isGreaterThan(1.99);
      }
    }
  }

  @Test
  void computationsThatAreNowAndThenLongDoNotMakeTheLimitFlap() {
    for (int seed = 0; seed < 20; seed++) {
      SimulatedPool pool = SimulatedPool.selfSizing(seed);
      pool.saturate(Load.cpu(4).mixedWith(Load.cpu(80), 0.02)).run(20);

      long falls = pool.decisions.stream().filter(each -> each.to() < each.from()).count();
      assertThat(falls).isBetween(1L, 40L);
    }
  }

  /** Two ticks show that the CPUs are idle, and the threads then double every few milliseconds. */
  @ParameterizedTest
  @ValueSource(doubles = {1, 4, 18})
  void waitsAfterComputingStartWithinThreeTicksEvenDuringACut(double sleepMillis) {
    for (int seed = 0; seed < 100; seed++) {
      SimulatedPool pool = SimulatedPool.byDefault(seed);
      pool.saturate(Load.cpu(2).then(Load.sleep(sleepMillis))).run(1 + seed / 25.0);
      pool.saturate(null).submit(200, Load.sleep(1_000));
      pool.run(1);

      assertThat(pool.waitSeconds(0, 1)).isLessThan(0.15);
    }
  }

  @Test
  void workThatStopsComputingIsNoticedAlthoughItsTasksTakeAsLong() {
    for (int seed = 0; seed < 20; seed++) {
      SimulatedPool pool = SimulatedPool.selfSizing(seed).saturate(Load.mixed().atMost(10));
      pool.run(5 + seed / 4.0);

      assertThat(pool.saturate(Load.sleep(20)).run(3).throughput()).isGreaterThan(3_000);
    }
  }

  @Test
  void threadsThatAnOutageAttractedAreGoneTenSecondsAfterIt() {
    for (long seed = 0; seed < 20; seed++) {
      SimulatedPool pool = SimulatedPool.selfSizing(seed).saturate(Load.database().down(15, 18));
      pool.run(28);

      assertThat(pool.run(10).meanBusy()).isLessThan(13);
    }
  }

  @Test
  void poolCatchesUpAfterAnOutageUnderRandomArrivals() {
    SimulatedPool pool = SimulatedPool.selfSizing(1);
    pool.arrivals(200, 30, Load.database().down(15, 18));
    pool.run(28);

    assertThat(pool.run(3).meanBusy()).isLessThan(13);
    assertThat(pool.unfinished()).isZero();
  }

  @Test
  void burstOfWaitsIsServedAtOnceFromColdAndAfterIdle() {
    SimulatedPool pool = SimulatedPool.selfSizing(1);
    assertBurstIsServed(pool);

    pool.saturate(Load.cpu(4)).run(10);
    pool.saturate(null).run(3);

    assertBurstIsServed(pool);
  }

  @Test
  void burstOfWaitsIsServedAtOnceAmidATrickle() {
    SimulatedPool pool = SimulatedPool.selfSizing(1);
    pool.arrivals(20, 10, Load.cpu(0.1));
    pool.run(9.99);

    assertBurstIsServed(pool);
  }

  @Test
  void learnedLimitHoldsThroughAShortIdleSpell() {
    SimulatedPool pool = SimulatedPool.selfSizing(1);
    pool.saturate(Load.database()).run(20);
    pool.saturate(null).run(1);

    assertThat(pool.saturate(Load.database()).run(1).peakBusy()).isBetween(9, 20);
  }

  @Test
  void tasksMeetAtABarrierFromColdAndAfterComputing() {
    SimulatedPool pool = SimulatedPool.selfSizing(1);
    pool.submit(16, Load.barrier(16));
    pool.run(1);
    assertThat(pool.unfinished()).isZero();

    pool.saturate(Load.cpu(4)).run(15);
    pool.saturate(null).submit(16, Load.barrier(16));
    pool.run(0.3);
    assertThat(pool.unfinished()).isZero();
  }

  @Test
  void threadsThatABarrierNeedsAgainAndAgainAreKept() {
    SimulatedPool pool = SimulatedPool.selfSizing(1);
    pool.saturate(Load.cpu(4)).run(10);

    assertThat(pool.saturate(Load.barrier(16)).score().throughput()).isGreaterThan(1000);
  }

  @Test
  void slowWaitsAfterComputingGetTheirThreads() {
    SimulatedPool pool = SimulatedPool.selfSizing(1);
    pool.saturate(Load.cpu(4)).run(10);
    pool.saturate(Load.sleep(1000)).run(40);

    assertThat(pool.run(20).throughput()).isGreaterThan(0.85 * 128);
  }

  @Test
  void newBoundsApplyAtOnceAndAreSearched() {
    SimulatedPool pool = SimulatedPool.selfSizing(1).saturate(Load.sleep(50));
    pool.run(5);

    pool.resize(1, 8);
    pool.run(0.2);
    assertThat(pool.run(5).peakBusy()).isEqualTo(8);

    pool.resize(1, 64);
    pool.run(5);
    assertThat(pool.run(5).meanBusy()).isGreaterThan(58);
  }

  private static void assertSettles(SimulatedPool pool, Load load, double best, double mean) {
    pool.saturate(load).run(10);
    Score score = pool.run(10);
    assertThat(score.throughput()).isGreaterThan(0.85 * best);
    assertThat(score.meanBusy()).isLessThan(mean + 0.001);
  }

  private static void assertBurstIsServed(SimulatedPool pool) {
    pool.submit(60, Load.sleep(100));
    pool.run(0.3);
    assertThat(pool.unfinished()).isZero();
  }
}
