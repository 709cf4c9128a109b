package dev.millrace.bench.routes;

import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.measure.Wrk;
import dev.millrace.bench.measure.Wrk.Reading;
import java.io.IOException;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.commons.math3.stat.StatUtils;

/** What each application serves at saturation while nothing is sick. Any refusal ends the run. */
final class HealthyCost {
  private static final int TURN_SECONDS = 2;

  /** The second load wants more than all threads, just after another route has been called. */
  private static final List<Load> LOADS =
      List.of(new Load("Trivial", Shop.TRIVIAL, 128), new Load("Waits 50 ms", Shop.WAITING, 256));

  private record Load(String title, String route, int connections) {}

  private HealthyCost() {}

  /**
   * In turns, since a JVM goes on compiling while the next is loaded, which would favour the first.
   * Mostly over few connections, since many busy threads would starve the compiler.
   */
  static void warmUp(Wrk wrk, List<ShopJvm> shops, int seconds) throws IOException {
    for (int second = 0; second < seconds; second++) {
      for (ShopJvm shop : shops) {
        wrk.run(shop.url(Shop.TRIVIAL), 2, 1);
        if (second == seconds / 2) {
          for (Load load : LOADS) {
            wrk.run(shop.url(load.route), load.connections, 1);
          }
        }
      }
    }
  }

  /** Returns the table. The first application is the one to compare with. */
  static String measure(Wrk wrk, List<ShopJvm> shops, int rounds) throws IOException {
    Reading[][][] readings = new Reading[LOADS.size()][shops.size()][rounds];
    for (int round = 0; round < rounds; round++) {
      for (int turn = 0; turn < shops.size(); turn++) {
        int shop = (round + turn) % shops.size();
        for (int i = 0; i < LOADS.size(); i++) {
          Load load = LOADS.get(i);
          readings[i][shop][round] =
              wrk.run(shops.get(shop).url(load.route), load.connections, TURN_SECONDS);
        }
      }
    }
    StringBuilder table =
        new StringBuilder(
            Runs.header(
                List.of(
                    "Handler",
                    "Connections",
                    "Application",
                    "Requests a second",
                    "Of plain Boot",
                    "Range of the rounds",
                    "p99")));
    for (int i = 0; i < LOADS.size(); i++) {
      for (int shop = 0; shop < shops.size(); shop++) {
        table.append(row(LOADS.get(i), shops.get(shop), readings[i][shop], readings[i][0]));
      }
    }
    return table.toString();
  }

  private static String row(Load load, ShopJvm shop, Reading[] own, Reading[] plain) {
    double[] ratios =
        IntStream.range(0, own.length)
            .mapToDouble(i -> own[i].requestsPerSecond() / plain[i].requestsPerSecond())
            .toArray();
    return Runs.row(
        List.of(
            load.title,
            Integer.toString(load.connections),
            shop.setup.title,
            "%,.0f".formatted(median(own, Reading::requestsPerSecond)),
            Runs.ratio(StatUtils.percentile(ratios, 50)),
            "%.2f to %.2f".formatted(StatUtils.min(ratios), StatUtils.max(ratios)),
            "%.1f ms".formatted(median(own, Reading::p99Millis))));
  }

  private static double median(Reading[] readings, ToDoubleFunction<Reading> figure) {
    return Runs.median(List.of(readings), figure);
  }
}
