package dev.millrace.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.sizing.SimulatedPool.Score;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** In simulation, the controller comes close to the best fixed size, with few threads. */
class SteadyLoadTest {
  private static final int SEEDS = 10;

  record Row(String name, Supplier<Load> load, int best, double share, double mean, int peak) {
    @Override
    public String toString() {
      return name;
    }
  }

  static Stream<Row> rows() {
    return Stream.of(
        new Row("CPU", () -> Load.cpu(4), 2, 0.95, 3, 128),
        new Row("short CPU", () -> Load.cpu(0.2), 2, 0.9, 3, 128),
        new Row("long CPU", () -> Load.cpu(700), 2, 0.9, 4, 8),
        new Row("sleep 50 ms", () -> Load.sleep(50), 128, 0.95, 128, 128),
        new Row("sleep 1 s", () -> Load.sleep(1000), 128, 0.9, 128, 128),
        new Row("mixed", Load::mixed, 40, 0.9, 32, 128),
        new Row("database", Load::database, 10, 0.95, 13, 24),
        new Row("lock", Load::lock, 10, 0.9, 10, 128),
        new Row("thrashing", Load::thrashing, 12, 0.88, 15, 128),
        new Row("large database", () -> Load.sleep(30).atMost(50), 50, 0.93, 70, 128),
        new Row("slow database", () -> Load.sleep(100).atMost(20), 20, 0.9, 35, 128),
        new Row("erratic sleep", () -> Load.erratic(20), 128, 0.85, 128, 128),
        new Row("erratic database", () -> Load.erratic(10).atMost(16), 16, 0.85, 48, 128),
        new Row("fast failures", () -> Load.shedding(20), 20, 0.88, 28, 128));
  }

  @ParameterizedTest
  @MethodSource("rows")
  void nineRunsInTenReachTheTarget(Row row) {
    double best =
        SimulatedPool.fixed(row.best(), 0).saturate(row.load().get()).score().throughput();

    List<Score> scores =
        LongStream.range(0, SEEDS)
            .mapToObj(seed -> SimulatedPool.selfSizing(seed).saturate(row.load().get()).score())
            .toList();

    assertThat(-secondWorst(scores, score -> -score.throughput()) / best)
        .isGreaterThan(row.share());
    assertThat(secondWorst(scores, Score::meanBusy)).isLessThan(row.mean() + 0.001);
    assertThat(secondWorst(scores, Score::peakBusy)).isLessThanOrEqualTo(row.peak());
  }

  @Test
  void sleepingAndMixedWorkSettleInFiveSeconds() {
    for (long seed = 0; seed < SEEDS; seed++) {
      SimulatedPool sleeping = SimulatedPool.selfSizing(seed).saturate(Load.sleep(50));
      SimulatedPool mixed = SimulatedPool.selfSizing(seed).saturate(Load.mixed());
      sleeping.run(5);
      mixed.run(5);

      assertThat(sleeping.run(3).throughput()).isGreaterThan(0.9 * 128 / 0.05);
      Score score = mixed.run(3);
      assertThat(score.throughput()).isGreaterThan(0.85 * 1000);
      assertThat(score.meanBusy()).isLessThan(36);
    }
  }

  @Test
  void manyCpusAreAllUsedAndNoMore() {
    Score score = new SimulatedPool(32, 1, 256, 1).saturate(Load.cpu(20)).score();

    assertThat(score.throughput()).isGreaterThan(0.95 * 32 / 0.02);
    assertThat(score.meanBusy()).isLessThan(34);
  }

  @Test
  void randomArrivalsHardlyWaitAndLeaveNothingBehind() {
    for (long seed = 0; seed < SEEDS; seed++) {
      SimulatedPool pool = SimulatedPool.selfSizing(seed);
      pool.arrivals(200, 30, Load.sleep(20));
      pool.run(30);

      assertThat(pool.controller.limit()).isLessThan(24);
      assertThat(pool.waitSeconds(10, 0.99)).isLessThan(0.005);
      pool.run(3);
      assertThat(pool.unfinished()).isZero();
      assertThat(pool.controller.isAtRest()).isTrue();
    }
  }

  private static double secondWorst(List<Score> scores, ToDoubleFunction<Score> badness) {
    return scores.stream().mapToDouble(badness).sorted().toArray()[scores.size() - 2];
  }
}
