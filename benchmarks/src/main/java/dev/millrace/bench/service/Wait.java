package dev.millrace.bench.service;

import java.util.Comparator;
import java.util.List;

/**
 * The time from when a task was due until it started.
 *
 * @param exact false if it is only known to be longer than this, since a task never started
 */
record Wait(double millis, boolean exact) {

  /** Returns a percentile by nearest rank. */
  static Wait percentile(List<Wait> waits, int percent) {
    return ranked(waits, (waits.size() * percent + 99) / 100);
  }

  /** Returns the middle one, or the longer of the two in the middle. */
  static Wait median(List<Wait> waits) {
    return ranked(waits, waits.size() / 2 + 1);
  }

  /** A lower bound among the shorter waits could hide a longer one, and so move the result up. */
  private static Wait ranked(List<Wait> waits, int rank) {
    List<Wait> shortest =
        waits.stream().sorted(Comparator.comparingDouble(Wait::millis)).limit(rank).toList();
    return new Wait(shortest.get(rank - 1).millis(), shortest.stream().allMatch(Wait::exact));
  }

  String describe() {
    if (!exact) {
      return "> %.1f s".formatted(Math.floor(millis / 100) / 10);
    }
    return millis < 1_000 ? "%.1f ms".formatted(millis) : "%.1f s".formatted(millis / 1e3);
  }
}
