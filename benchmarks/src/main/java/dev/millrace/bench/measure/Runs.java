package dev.millrace.bench.measure;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.ToDoubleFunction;
import org.apache.commons.math3.stat.StatUtils;

/** Carries out runs and sums up their results. */
public final class Runs {
  private Runs() {}

  /** Returns the results in order. Runs that compute take turns; others are side by side. */
  public static <T> List<T> all(List<Callable<T>> runs, boolean compute)
      throws InterruptedException, ExecutionException {
    ExecutorService drivers = Executors.newFixedThreadPool(compute ? 1 : runs.size());
    try {
      List<T> results = new ArrayList<>();
      for (Future<T> run : drivers.invokeAll(runs)) {
        results.add(run.get());
      }
      return results;
    } finally {
      drivers.shutdownNow();
    }
  }

  public static <T> double median(List<T> results, ToDoubleFunction<T> figure) {
    double[] sorted = results.stream().mapToDouble(figure).sorted().toArray();
    // Without interpolation where none is needed, since a figure may be infinite.
    return sorted.length % 2 == 1 ? sorted[sorted.length / 2] : StatUtils.percentile(sorted, 50);
  }

  /** Rounds down, so that a miss never looks like the target. */
  public static String ratio(double ratio) {
    return "%.2f×".formatted(Math.floor(ratio * 100) / 100);
  }

  /** Rounds down, as {@link #ratio} does. */
  public static String percent(double percent) {
    return "%.1f%%".formatted(Math.floor(percent * 10) / 10);
  }

  public static String verdict(boolean met) {
    return met ? "met" : "**missed**";
  }

  public static String row(List<String> cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }

  public static String header(List<String> titles) {
    return "\n" + row(titles) + "|" + "---|".repeat(titles.size()) + "\n";
  }
}
