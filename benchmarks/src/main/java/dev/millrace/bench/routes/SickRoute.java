package dev.millrace.bench.routes;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.measure.Work;
import dev.millrace.bench.routes.Calls.Call;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;

/**
 * How a healthy route fares beside one whose database turns slow.
 *
 * @param before the healthy route while the database is well
 * @param healthy the same from the moment that it turns sick
 * @param sick the database's route in that time
 */
record SickRoute(Calls before, Calls healthy, Calls sick) {
  private static final int WARM_UP_SECONDS = 4;
  private static final int WELL_SECONDS = 3;

  static final String HEADER =
      Runs.header(
          List.of(
              "Application",
              "Healthy: p99 before",
              "Served a second",
              "Kept",
              "Median",
              "p99",
              "Longest",
              "Sick: served",
              "503",
              "Unanswered",
              "Target: 95% kept, p99 < 50 ms"));

  static SickRoute measure(ShopJvm shop, int sickSeconds)
      throws InterruptedException, ExecutionException {
    int onset = WARM_UP_SECONDS + WELL_SECONDS;
    int end = onset + sickSeconds;
    long start = System.nanoTime();
    Callable<List<Call>> sickness =
        () -> {
          Work.sleepUntil(start + SECONDS.toNanos(onset));
          shop.makeDatabaseSick();
          return List.of();
        };
    List<List<Call>> calls =
        Runs.all(
            List.of(
                new Callers(shop.url(Shop.HEALTHY), 400, start, end),
                new Callers(shop.url(Shop.DATABASE), 200, start, end),
                sickness),
            false);
    return new SickRoute(
        Calls.during(calls.get(0), WARM_UP_SECONDS, onset),
        Calls.during(calls.get(0), onset, end),
        Calls.during(calls.get(1), onset, end));
  }

  String row(String application) {
    return Runs.row(
        List.of(
            application,
            time(before.millis(99)),
            "%.0f".formatted(healthy.servedPerSecond()),
            Runs.percent(healthy.percentKept()),
            time(healthy.millis(50)),
            time(healthy.millis(99)),
            time(healthy.millis(100)),
            Runs.percent(sick.percentWith(Calls.OK)),
            Runs.percent(sick.percentWith(Calls.REFUSED)),
            Runs.percent(sick.percentWith(Calls.UNANSWERED)),
            Runs.verdict(healthy.percentKept() >= 95 && healthy.millis(99) < 50)));
  }

  private static String time(double millis) {
    return Double.isInfinite(millis) ? "not served" : "%,.1f ms".formatted(millis);
  }
}
