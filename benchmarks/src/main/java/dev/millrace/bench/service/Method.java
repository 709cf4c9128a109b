package dev.millrace.bench.service;

import java.util.List;
import picocli.CommandLine.Option;

/** Which pools to measure, and how often. The defaults are the full method. */
final class Method {
  @Option(
      names = "--repeats",
      description =
          "Millrace's runs, of which the median counts. A rival runs once, as does each pool on the loads of lanes. Default: 3.")
  int repeats = 3;

  @Option(
      names = "--only-millrace",
      description = "Leaves out the rivals, but not the baseline of a ratio.")
  boolean onlyMillrace;

  @Option(
      names = "--quick",
      description =
          "Shortens the loads of lanes, to about 2 minutes in all. The sick database then does not fill the queue.")
  boolean quick;

  @Option(names = "--seed", description = "Decides when the tasks are due. Default: 1.")
  long seed = 1;

  void check() {
    if (repeats < 1 || repeats > 15) {
      throw new IllegalArgumentException("--repeats must be from 1 to 15, but was " + repeats);
    }
  }

  List<Contender> rivals() {
    return onlyMillrace ? List.of() : Contender.RIVALS;
  }

  @Override
  public String toString() {
    return "Millrace runs with no other pool beside it, median of %d, as does the baseline of a ratio.%s Every run of a load has the same timetable, from seed %d."
        .formatted(
            repeats,
            onlyMillrace ? "" : " The rivals run once, side by side on loads that only wait.",
            seed);
  }
}
