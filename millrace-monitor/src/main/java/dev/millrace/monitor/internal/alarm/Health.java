package dev.millrace.monitor.internal.alarm;

import dev.millrace.settings.AlarmKind;
import org.jspecify.annotations.Nullable;

/** How a pool is doing, worst first. */
public enum Health {
  /** Work is being refused, or does not move. */
  CRITICAL,

  /** Work fails or is slow, or the pool is running out of room. */
  WARNING,

  /** Nothing is known to be wrong, but not all is measured. */
  NO_ALARM,

  HEALTHY;

  /** Returns the health of a pool in which this alarm is up. */
  public static Health given(AlarmKind kind) {
    return switch (kind) {
      case STALLED, STUCK_TASK, REJECTIONS -> CRITICAL;
      case QUEUE_FULL, THREADS_BUSY, FAILURES, HELD_BACK, SLOW_RUN, SLOW_WAIT, SETTINGS_REFUSED ->
          WARNING;
      case SETTINGS_CHANGED -> HEALTHY;
    };
  }

  /**
   * Why a pool is in a state of health.
   *
   * @param text it ends by naming the culprit, unless an earlier reason of the pool does so
   * @param culprit the kind or lane that causes it, if one stands out
   */
  public record Reason(Health health, AlarmKind kind, String text, @Nullable String culprit) {}
}
