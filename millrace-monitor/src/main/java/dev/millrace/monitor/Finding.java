package dev.millrace.monitor;

import java.util.function.Supplier;

/**
 * What one alarm measures, at one moment.
 *
 * @param value the figure to compare with the threshold, in its unit
 * @param sentence the figure in words
 * @param detail more for a notice, which may take longer to find out; empty, or a space and text
 * @param news whether something has happened that deserves a notice though the alarm is up already
 */
record Finding(double value, Supplier<String> sentence, Supplier<String> detail, boolean news) {
  static final Finding NOTHING = new Finding(0, () -> "");

  Finding(double value, Supplier<String> sentence) {
    this(value, sentence, () -> "", false);
  }

  /** Nothing at all reaches no threshold, not even zero. */
  boolean reaches(double threshold) {
    return value > 0 && value >= threshold;
  }
}
