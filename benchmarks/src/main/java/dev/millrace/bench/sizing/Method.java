package dev.millrace.bench.sizing;

import picocli.CommandLine.Option;

/** How long and how often to measure. The defaults are the full method. */
final class Method {
  @Option(
      names = "--seconds",
      description =
          "The length of a run; the last two thirds are scored, and a phase of the changing load"
              + " lasts as long as those. Default: 30.")
  double seconds = 30;

  @Option(names = "--repeats", description = "The runs of which the median counts. Default: 3.")
  int repeats = 3;

  @Option(names = "--sweep-seconds", description = "The length of a run in a sweep. Default: 6.")
  double sweepSeconds = 6;

  @Option(
      names = "--quick-rivals",
      description =
          "On loads that compute, runs each rival once, and the fixed ones only as long as in a"
              + " sweep. Leaves the rivals out of the changing load.")
  boolean quickRivals;

  void check() {
    if (!(Math.min(seconds, sweepSeconds) >= 1) || Math.max(seconds, sweepSeconds) > 3_600) {
      throw new IllegalArgumentException("--seconds and --sweep-seconds must be from 1 to 3600");
    }
    if (repeats < 1 || repeats > 15) {
      throw new IllegalArgumentException("--repeats must be from 1 to 15, but was " + repeats);
    }
  }

  @Override
  public String toString() {
    return "Runs of %s s, median of %d; sweeps of %s s%s."
        .formatted(seconds, repeats, sweepSeconds, quickRivals ? "; quick rivals" : "");
  }
}
