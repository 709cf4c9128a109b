package dev.millrace.bench.interfaces;

/** Checks a batch's result, so that a pool cannot score by leaving work out. */
final class Checks {
  private Checks() {}

  static void expect(String what, long expected, long actual) {
    if (actual != expected) {
      throw new IllegalStateException(what + " should be " + expected + ", but was " + actual);
    }
  }

  /** For a batch whose items are numbered from 1, and yield their numbers. */
  static void expectSum(int batchSize, long sum) {
    expect("The sum of the results", batchSize * (batchSize + 1L) / 2, sum);
  }
}
