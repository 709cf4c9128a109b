package dev.millrace.internal.sizing;

import java.util.Arrays;

/**
 * Some running tasks, each known only by when it was first seen running. That is at most one sample
 * after it began, and costs the task no clock read.
 */
public final class Tasks {
  private final double[] firstSeen;

  /** Returns no task. A constant would need a static initializer. */
  public static Tasks none() {
    return new Tasks(new double[0]);
  }

  /** Wraps an array of times on the clock of {@link Sample#time}, without copying it. */
  public Tasks(double[] firstSeen) {
    this.firstSeen = firstSeen;
  }

  /** Returns how many there are. */
  public int count() {
    return firstSeen.length;
  }

  /** Returns how many were first seen after a time. */
  int countAfter(double time) {
    int count = 0;
    for (double seen : firstSeen) {
      count += seen > time ? 1 : 0;
    }
    return count;
  }

  /** Returns how many were first seen after one time, and by another. */
  int countBetween(double after, double until) {
    return countAfter(after) - countAfter(until);
  }

  /** Returns when the oldest was first seen, of those first seen after a time; or infinity. */
  double earliestAfter(double time) {
    double earliest = Double.POSITIVE_INFINITY;
    for (double seen : firstSeen) {
      earliest = seen > time ? Math.min(earliest, seen) : earliest;
    }
    return earliest;
  }

  /** Returns the 33rd percentile of the first-seen times that are after a time. */
  double firstThirdAfter(double time) {
    double[] sorted = Arrays.stream(firstSeen).filter(seen -> seen > time).sorted().toArray();
    return sorted.length == 0 ? time : sorted[sorted.length / 3];
  }

  /** Returns the sum of the ages at {@code now} of those that had been seen by {@code seenBy}. */
  double totalAge(double seenBy, double now) {
    double total = 0;
    for (double seen : firstSeen) {
      total += seen <= seenBy ? now - seen : 0;
    }
    return total;
  }
}
