package dev.millrace.bench.interfaces;

import dev.millrace.bench.measure.Build;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which builds to measure, how long and how often. The defaults are the full method. */
final class Method {
  static final int WARM_UP_ROUNDS = 6;

  /** A JVM's time in each round, which its batch sizes share. */
  private static final double ROUND_SECONDS = 0.2;

  @Option(
      names = "--quick",
      description = "One fork, and fewer rounds: about 3 minutes for all rows.")
  boolean quick;

  @Option(
      names = "--forks",
      paramLabel = "N",
      description = "JVMs for each row and contender. Default: 2.")
  @Nullable Integer forks;

  @Option(
      names = "--time",
      paramLabel = "FACTOR",
      description = "Multiplies the length of a turn, also in the warm-up; from 0.05 to 50.")
  double timeFactor = 1;

  @Option(
      names = "--before",
      paramLabel = "CORE",
      description =
          "Another build of millrace-core, as a jar or a directory of classes. It runs as a further contender, and the report gains the column now/before.")
  @Nullable Path before;

  @Option(
      names = "--jvm-arg",
      paramLabel = "ARG",
      description = "An option for the forks, as in --jvm-arg=-Xlog:gc. Repeatable.")
  List<String> jvmArguments = new ArrayList<>();

  void check() {
    if (forks() < 1) {
      throw new IllegalArgumentException("--forks must be at least 1, but was " + forks);
    }
    if (!(timeFactor >= 0.05 && timeFactor <= 50)) {
      throw new IllegalArgumentException("--time must be from 0.05 to 50, but was " + timeFactor);
    }
    if (before != null && !Build.isCore(before)) {
      throw new IllegalArgumentException(
          "--before must be a jar or a directory with millrace-core's classes, but was " + before);
    }
  }

  int forks() {
    if (forks != null) {
      return forks;
    }
    return quick ? 1 : 2;
  }

  int rounds() {
    return quick ? 3 : 5;
  }

  long turnNanos(Row row) {
    return Math.round(ROUND_SECONDS * timeFactor * 1e9 / row.batchSizes().size());
  }

  @Override
  public String toString() {
    return "Forks: %d, each with %d rounds of warm-up and %d measured, of %.2f s."
        .formatted(forks(), WARM_UP_ROUNDS, rounds(), ROUND_SECONDS * timeFactor);
  }
}
