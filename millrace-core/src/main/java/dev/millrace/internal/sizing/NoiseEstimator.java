package dev.millrace.internal.sizing;

import java.util.HashMap;
import java.util.Map;

/** Estimates how much windows differ by chance, from successive ones under the same limit. */
final class NoiseEstimator {
  private static final double SMOOTHING = 0.15;

  /** An outlier counts for at most this many variances, since it may be a real change. */
  private static final double MAX_OUTLIER = 9;

  private static final double MIN_VARIANCE = 0.01 * 0.01;

  /** The squared coefficient of variation that tasks are taken to have at least. */
  private static final double TASK_VARIANCE = 0.08;

  private final Map<Integer, Window> lastByLimit = new HashMap<>();
  private double variance = 0.05 * 0.05;

  /** Takes in a window that was measured under a limit. */
  void update(int limit, Window later) {
    Window earlier = lastAt(limit);
    lastByLimit.put(limit, later);
    if (earlier.taskSeconds() > 0 && later.taskSeconds() > 0) {
      double change = Math.log(later.taskSeconds() / earlier.taskSeconds());
      double seen = Math.min(change * change / 2, MAX_OUTLIER * variance);
      variance = Math.max(variance + SMOOTHING * (seen - variance), MIN_VARIANCE);
    }
  }

  /** Returns the newest window under a limit; an empty one if there is none. */
  Window lastAt(int limit) {
    return lastByLimit.getOrDefault(limit, Window.empty());
  }

  /** Returns the variance of the logarithm of the throughput, over a sum of so many windows. */
  double variance(Window sum, int windows) {
    return Math.max(variance / windows, TASK_VARIANCE / (double) Math.max(sum.completed(), 1));
  }
}
