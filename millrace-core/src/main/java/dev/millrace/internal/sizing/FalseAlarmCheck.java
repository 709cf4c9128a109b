package dev.millrace.internal.sizing;

/**
 * Checks an overload that the {@link OverloadDetector} has reported, while the surge's tasks end.
 * Slow tasks that merely followed quick ones look the same at first, but break one of two rules:
 *
 * <ul>
 *   <li>Under an overload, the tasks that began earlier met less concurrency, and so end first.
 *   <li>Tasks that begin under the lowered limit are as quick as those before the surge.
 * </ul>
 */
final class FalseAlarmCheck {
  /** Smaller groups are too much a matter of chance. */
  private static final int MIN_GROUP = 8;

  private final double surgeAt;
  private final double splitAt;
  private final double detectedAt;
  private final double quickSeconds;

  // How many of the surge's tasks were first seen up to splitAt, and after it.
  private final int early;
  private final int late;

  private boolean orderChecked;

  FalseAlarmCheck(Sample detection, double surgeAt, double controlSeconds) {
    this.surgeAt = surgeAt;
    this.splitAt = detection.running().firstThirdAfter(surgeAt);
    this.detectedAt = detection.time();
    this.quickSeconds = 2 * controlSeconds;
    this.early = detection.running().countBetween(surgeAt, splitAt);
    this.late = detection.running().countAfter(splitAt);
    this.orderChecked = Math.min(early, late) < MIN_GROUP;
  }

  /** Takes in a sample under a limit, and returns whether either rule is now broken. */
  boolean isFalseAlarm(Sample sample, int limit) {
    Tasks running = sample.running();
    if (!orderChecked && 4 * running.countBetween(splitAt, detectedAt) <= 3 * late) {
      // A quarter of the late tasks have ended, so half of the early ones should have too.
      orderChecked = true;
      if (2 * running.countBetween(surgeAt, splitAt) > early) {
        return true;
      }
    }
    return 4 * running.countBetween(detectedAt, sample.time() - quickSeconds) > limit;
  }
}
