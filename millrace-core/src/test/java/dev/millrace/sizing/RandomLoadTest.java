package dev.millrace.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * With idle CPUs and nothing limited downstream, waits are never much worse than on a fixed pool at
 * the maximum. Rates, task times, mixes, bursts and the moments of change are drawn from the seed;
 * {@code -Dmillrace.seeds=N} runs more of them.
 */
class RandomLoadTest {
  private static final int SEEDS = Integer.getInteger("millrace.seeds", 200);
  private static final double SECONDS = 20;

  private record Arrival(double at, double seconds) {}

  static LongStream seeds() {
    return LongStream.range(0, SEEDS);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void waitsAreCloseToThoseOfAFixedPoolAtTheMaximum(long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    int cpus = 1 << random.nextInt(5);
    int max = 32 << random.nextInt(5);
    List<Arrival> arrivals = draw(random, max);

    SimulatedPool ours = serve(new SimulatedPool(cpus, 1, max, seed), arrivals);
    SimulatedPool fixed = serve(new SimulatedPool(cpus, max, max, seed), arrivals);

    assertClose(ours, fixed, 0.5, 0.05);
    assertClose(ours, fixed, 0.99, 0.05);
    assertClose(ours, fixed, 1, 0.25);
  }

  private static void assertClose(
      SimulatedPool ours, SimulatedPool fixed, double quantile, double slackSeconds) {
    assertThat(ours.waitSeconds(0, quantile))
        .as("quantile %s of the waits", quantile)
        .isLessThanOrEqualTo(2 * fixed.waitSeconds(0, quantile) + slackSeconds);
  }

  private static SimulatedPool serve(SimulatedPool pool, List<Arrival> arrivals) {
    for (Arrival arrival : arrivals) {
      Load load = (machine, task) -> machine.after(arrival.seconds, () -> task.end(true));
      pool.machine.after(arrival.at, () -> pool.submit(1, load));
    }
    pool.run(SECONDS + 5);
    return pool;
  }

  /** One to three streams, each of which changes its rate, its times or both at random moments. */
  private static List<Arrival> draw(SplittableRandom random, int max) {
    List<Arrival> arrivals = new ArrayList<>();
    for (int streams = random.nextInt(1, 4); streams > 0; streams--) {
      double rate = logUniform(random, 1, 2_000);
      double mean = logUniform(random, 0.001, 0.3);
      int shape = random.nextInt(5);
      for (double at = 0; at < SECONDS; ) {
        // Now and then more than the maximum can serve.
        double perSecond = Math.min(rate, max * logUniform(random, 0.1, 1.5) / mean);
        double until = Math.min(at + logUniform(random, 0.1, 10), SECONDS);
        int burst = random.nextInt(5) == 0 ? random.nextInt(2 * max) : 0;
        for (; at < until; at += burst-- > 0 ? 0 : random.nextExponential() / perSecond) {
          arrivals.add(new Arrival(at, mean * variation(random, shape)));
        }
        at = until;
        int change = random.nextInt(3);
        rate = change == 0 ? rate : logUniform(random, 1, 2_000);
        mean = change == 1 ? mean : logUniform(random, 0.001, 5);
      }
    }
    return arrivals;
  }

  /** Returns a factor with a mean of about 1. */
  private static double variation(SplittableRandom random, int shape) {
    return switch (shape) {
      case 0 -> 1;
      case 1 -> random.nextDouble(0.5, 1.5);
      case 2 -> random.nextExponential();
      case 3 -> Math.exp(1.2 * random.nextGaussian()) / 2;
      default -> random.nextInt(25) == 0 ? 24 : 0.04;
    };
  }

  private static double logUniform(SplittableRandom random, double from, double to) {
    return from * Math.pow(to / from, random.nextDouble());
  }
}
