package dev.millrace.internal.sizing;

/**
 * Checks the verdict on a {@link Surge} while its tasks drain away. Slow tasks that merely followed
 * quick ones look just like an overload at first, but fail one of two tests:
 *
 * <ul>
 *   <li>Under an overload, the tasks that began earlier met a smaller crowd, and end first.
 *   <li>Those that begin once the crowd has gone are as quick as the probes were.
 * </ul>
 */
final class Drain {
  /** Smaller groups are too much a matter of chance. */
  private static final int MIN_GROUP = 8;

  private final double surgeAt;
  private final double splitAt;
  private final double verdictAt;
  private final double quickSeconds;
  private final int early;
  private final int late;
  private boolean orderChecked;

  Drain(Sample verdict, double surgeAt, double probeSeconds) {
    this.surgeAt = surgeAt;
    this.splitAt = verdict.running().firstThirdAfter(surgeAt);
    this.verdictAt = verdict.time();
    this.quickSeconds = 2 * probeSeconds;
    this.early = verdict.running().countBetween(surgeAt, splitAt);
    this.late = verdict.running().countAfter(splitAt);
    this.orderChecked = Math.min(early, late) < MIN_GROUP;
  }

  /** Takes in a sample under a limit, and returns whether the verdict has turned out wrong. */
  boolean refutes(Sample sample, int limit) {
    Tasks running = sample.running();
    if (!orderChecked && 4 * running.countBetween(splitAt, verdictAt) <= 3 * late) {
      orderChecked = true;
      if (2 * running.countBetween(surgeAt, splitAt) > early) {
        return true;
      }
    }
    return 4 * running.countBetween(verdictAt, sample.time() - quickSeconds) > limit;
  }
}
