package dev.millrace.monitor.internal.alarm;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.monitor.internal.inspection.Culprit;
import dev.millrace.settings.AlarmKind;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * The value that one alarm compares with its threshold, at one reading.
 *
 * @param value in the threshold's unit
 * @param text the value in a sentence
 * @param culprit asked for only if the measurement is shown, since it can be slow to find
 * @param newEvent whether this deserves another notice even if the alarm is already up
 * @param atOnce whether it counts for the pool's health before the alarm's duration has passed
 */
record Measurement(
    double value,
    Supplier<String> text,
    Supplier<Culprit> culprit,
    boolean newEvent,
    boolean atOnce) {
  static final Measurement ZERO = new Measurement(0, () -> "");

  Measurement(double value, Supplier<String> text) {
    this(value, text, () -> Culprit.NONE);
  }

  Measurement(double value, Supplier<String> text, Supplier<Culprit> culprit) {
    this(value, text, culprit, false, false);
  }

  Measurement asNewEvent(boolean isNew) {
    return new Measurement(value, text, culprit, isNew, atOnce);
  }

  Measurement shownAtOnce() {
    return new Measurement(value, text, culprit, newEvent, true);
  }

  /** Stands in when the pool does not give the figures that the alarm needs. */
  static Measurement unknown(AlarmKind kind) {
    return new Measurement(
        Double.NaN, () -> "The statistics for the alarm " + kind.key() + " can no longer be read.");
  }

  boolean isUnknown() {
    return Double.isNaN(value);
  }

  /** Converts a time as {@code AlarmRule} does its threshold, so that equal times are equal. */
  static double seconds(Duration time) {
    return NANOSECONDS.convert(time) / 1e9;
  }

  /** A value of zero never raises an alarm, even if the threshold is zero. */
  boolean reaches(double threshold) {
    return value > 0 && value >= threshold;
  }
}
