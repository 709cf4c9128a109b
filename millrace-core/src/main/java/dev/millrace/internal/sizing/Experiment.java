package dev.millrace.internal.sizing;

import dev.millrace.internal.sizing.Decision.Trial;

/**
 * Alternates a base limit and a candidate until it is clear whether the higher one pays. The
 * measure is the elasticity: 1 if throughput rises in step with the threads, 0 if it does not rise.
 */
final class Experiment {
  static final double GROW_ABOVE = 0.25;
  static final double SHRINK_BELOW = 0.15;

  private static final int MAX_WINDOWS = 8;

  /**
   * How many standard errors of margin end an experiment early, for the candidate and against it.
   */
  private static final double ERRORS_TO_ACCEPT = 1.5;

  private static final double ERRORS_TO_REJECT = 1;

  final int base;
  final int candidate;

  private final NoiseEstimator noise;
  private Window atBase;
  private Window atCandidate = Window.empty();

  // While the limit is cut: the successes that the base would have given, and the actual ones.
  private double expected;
  private long succeeded;

  /** How many have been measured. The first was at the base, and then they alternate. */
  private int windows = 1;

  Experiment(int base, Window atBase, int candidate, NoiseEstimator noise) {
    assert candidate != base : base;
    this.base = base;
    this.atBase = atBase;
    this.candidate = candidate;
    this.noise = noise;
  }

  /** Returns the limit under which the next window is to be measured. */
  int limit() {
    return windows % 2 == 0 ? base : candidate;
  }

  /** Returns the limit under which the last window was measured. */
  int lastLimit() {
    return windows % 2 == 0 ? candidate : base;
  }

  /** Takes in each sample, and returns whether a cut is so clearly losing that it should stop. */
  boolean isLosing(Sample sample) {
    if (limit() < base) {
      expected += atBase.successRate() * sample.seconds();
      succeeded += sample.completed() - sample.failed();
    }
    return (double) succeeded < 0.9 * expected - 2.5 * Math.sqrt(expected);
  }

  boolean grows() {
    return candidate > base;
  }

  void add(Window window) {
    if (limit() == base) {
      atBase = atBase.plus(window);
    } else {
      atCandidate = atCandidate.plus(window);
    }
    windows++;
  }

  boolean isOver() {
    return windows >= MAX_WINDOWS
        || margin() > ERRORS_TO_ACCEPT * standardError()
        || margin() < -ERRORS_TO_REJECT * standardError();
  }

  /** Returns whether the candidate has won. */
  boolean isAccepted() {
    // Noise must also be unable to hide the worst case: elasticity 0 for a rise, 1 for a cut.
    return margin() > 0 && (grows() ? elasticity() : 1 - elasticity()) > 2 * standardError();
  }

  Trial trial() {
    return grows()
        ? new Trial(base, atBase, candidate, atCandidate)
        : new Trial(candidate, atCandidate, base, atBase);
  }

  double elasticity() {
    return Math.log(trial().gain()) / logRatio();
  }

  /** Returns by how much the candidate clears its threshold. */
  private double margin() {
    return grows() ? elasticity() - GROW_ABOVE : SHRINK_BELOW - elasticity();
  }

  private double standardError() {
    double variance =
        noise.variance(atBase, (windows + 1) / 2) + noise.variance(atCandidate, windows / 2);
    return Math.sqrt(variance) / logRatio();
  }

  private double logRatio() {
    return Math.abs(Math.log((double) candidate / base));
  }
}
