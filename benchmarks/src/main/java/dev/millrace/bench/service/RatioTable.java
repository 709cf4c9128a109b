package dev.millrace.bench.service;

import dev.millrace.bench.measure.Runs;
import java.util.List;

/** The table of the loads that are judged by their throughput beside a baseline's. */
final class RatioTable {
  private RatioTable() {}

  static String header() {
    return Runs.header(List.of("Load", "Millrace", "Baseline", "Ratio", "Target"));
  }

  static String row(String title, double rate, String baseline, double baselineRate, double least) {
    double ratio = rate / baselineRate;
    return Runs.row(
        List.of(
            title,
            "%,.0f/s".formatted(rate),
            "%s: %,.0f/s".formatted(baseline, baselineRate),
            Runs.ratio(ratio),
            "≥ %.1f×: %s".formatted(least, Runs.verdict(ratio >= least))));
  }

  static String skipped(String title, String reason) {
    return Runs.row(List.of(title, "", "", "", reason));
  }
}
