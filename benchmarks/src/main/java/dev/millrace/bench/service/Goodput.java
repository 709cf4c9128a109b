package dev.millrace.bench.service;

import dev.millrace.bench.service.Load.Interval;
import java.util.List;

/**
 * How a pool did on a load that rises above its capacity for a time.
 *
 * @param percent the answers that reached a caller in time during the overload, of the capacity
 * @param refusedBefore the requests that were refused before the overload
 * @param toNormal from the end of the overload to the last request that was refused or slow
 */
record Goodput(double percent, long refusedBefore, Wait toNormal) {
  static final double GIVE_UP_SECONDS = 0.3;
  static final double SLOW_SECONDS = 0.1;

  /** How long a run must end with no refused or slow request, for the pool to count as normal. */
  private static final double CALM_SECONDS = 0.5;

  /**
   * Scores one run. An answer counts by when it was given, so that the backlog which is worked off
   * after the overload cannot add to the capacity.
   */
  static Goodput of(List<Outcome> requests, double capacity, Interval overload, double end) {
    long inTime =
        requests.stream()
            .filter(request -> request.endedDuring(overload))
            .filter(request -> request.endedWithin(GIVE_UP_SECONDS))
            .count();
    double lastBad =
        requests.stream()
            .filter(request -> !request.endedWithin(SLOW_SECONDS))
            .mapToDouble(Outcome::due)
            .reduce(overload.to(), Math::max);
    return new Goodput(
        100.0 * (double) inTime / (capacity * overload.seconds()),
        requests.stream()
            .filter(request -> request.refused() && request.due() < overload.from())
            .count(),
        new Wait((lastBad - overload.to()) * 1e3, end - lastBad >= CALM_SECONDS));
  }

  boolean meetsTarget() {
    return percent >= 95 && refusedBefore == 0 && toNormal.exact() && toNormal.millis() <= 1_000;
  }
}
