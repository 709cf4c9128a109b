package dev.millrace.policy;

import java.time.Duration;
import java.util.Objects;

/**
 * When a repeating job runs. Its runs are due at {@code firstDelay + n * period}, without drift.
 *
 * @param name the job's name, for failure reports
 * @param firstDelay the time until the first run; zero or more
 * @param period the time between runs; positive
 * @param jitter each run is put off by a random time up to this; zero or more, below the period
 * @param runTimeout a run that takes longer is interrupted; zero leaves it to the pool's setting
 */
public record Repeat(
    String name, Duration firstDelay, Duration period, Duration jitter, Duration runTimeout) {

  /** Checks the values, and throws {@link IllegalArgumentException} naming a bad one. */
  public Repeat {
    if (Objects.requireNonNull(name, "name").isBlank()) {
      throw new IllegalArgumentException("name must not be blank");
    }
    requireNotNegative("firstDelay", firstDelay);
    requireNotNegative("jitter", jitter);
    requireNotNegative("runTimeout", runTimeout);
    if (Objects.requireNonNull(period, "period").isNegative() || period.isZero()) {
      throw new IllegalArgumentException("period must be positive, but was " + period);
    }
    if (jitter.compareTo(period) >= 0) {
      throw new IllegalArgumentException(
          "jitter must be below the period of " + period + ", but was " + jitter);
    }
  }

  /** Returns a schedule with no jitter and no time-out of its own. */
  public static Repeat of(String name, Duration firstDelay, Duration period) {
    return new Repeat(name, firstDelay, period, Duration.ZERO, Duration.ZERO);
  }

  /** Returns this schedule with the given jitter, which keeps a fleet from running in step. */
  public Repeat withJitter(Duration jitter) {
    return new Repeat(name, firstDelay, period, jitter, runTimeout);
  }

  /** Returns this schedule with a time limit on each run. */
  public Repeat withRunTimeout(Duration runTimeout) {
    return new Repeat(name, firstDelay, period, jitter, runTimeout);
  }

  private static void requireNotNegative(String setting, Duration value) {
    if (Objects.requireNonNull(value, setting).isNegative()) {
      throw new IllegalArgumentException(setting + " must be zero or more, but was " + value);
    }
  }
}
