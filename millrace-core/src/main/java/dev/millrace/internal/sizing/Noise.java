package dev.millrace.internal.sizing;

/** Learns how much windows differ by chance, from pairs that were measured under one limit. */
final class Noise {
  private static final double WEIGHT = 0.15;

  /** One surprise counts for at most this many variances, since it may be a real change. */
  private static final double MAX_SURPRISE = 9;

  private static final double MIN_VARIANCE = 0.01 * 0.01;

  /** The squared coefficient of variation that tasks are taken to have at least. */
  private static final double TASK_VARIANCE = 0.08;

  private double variance = 0.05 * 0.05;

  void learn(Window earlier, Window later) {
    if (earlier.taskSeconds() > 0 && later.taskSeconds() > 0) {
      double change = Math.log(later.taskSeconds() / earlier.taskSeconds());
      double seen = Math.min(change * change / 2, MAX_SURPRISE * variance);
      variance = Math.max(variance + WEIGHT * (seen - variance), MIN_VARIANCE);
    }
  }

  /** Returns the variance of the logarithm of the throughput, over a sum of so many windows. */
  double variance(Window sum, int windows) {
    return Math.max(variance / windows, TASK_VARIANCE / (double) Math.max(sum.completed(), 1));
  }
}
