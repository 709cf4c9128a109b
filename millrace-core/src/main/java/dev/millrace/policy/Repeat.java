package dev.millrace.policy;

import java.time.Duration;
import java.util.Objects;

/**
 * When a repeating job runs. Its runs are due at {@code firstDelay + n * period}, without drift.
 *
 * <pre>{@code
 * void keepFresh(MillraceScheduler jobs, Runnable refresh) {
 *   jobs.repeat(
 *       Repeat.of("refresh", Duration.ZERO, Duration.ofMinutes(1))
 *           .withJitter(Duration.ofSeconds(5))
 *           .withRunTimeout(Duration.ofSeconds(20)),
 *       refresh);
 * }
 * }</pre>
 *
 * @param name the job's name, for failure reports
 * @param firstDelay the time until the first run; zero or more
 * @param period the time between runs; positive
 * @param jitter each run is put off by a random time up to this; zero or more, below the period
 * @param runTimeout a run that takes longer is interrupted; zero leaves it to the pool's setting
 */
public record Repeat(
    String name, Duration firstDelay, Duration period, Duration jitter, Duration runTimeout) {

  /**
   * Creates a schedule with every value given. {@link #of} is shorter.
   *
   * @param name identifies the job in failure reports; not blank
   * @param firstDelay zero or more
   * @param period positive
   * @param jitter zero or more, and below the period
   * @param runTimeout positive, or zero for the scheduler's own
   * @throws IllegalArgumentException if the name is blank or a time is out of range
   */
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

  /**
   * Creates a schedule with no jitter and no time-out of its own.
   *
   * @param name identifies the job in failure reports; not blank
   * @param firstDelay the time until the first run; zero or more
   * @param period the time from one run's due time to the next; positive
   * @return the schedule
   * @throws IllegalArgumentException if the name is blank or a time is out of range
   */
  public static Repeat of(String name, Duration firstDelay, Duration period) {
    return new Repeat(name, firstDelay, period, Duration.ZERO, Duration.ZERO);
  }

  /**
   * Puts each run off by a random time, which keeps a fleet from running in step.
   *
   * @param jitter the longest such time; zero or more, and below the period
   * @return a copy with that jitter
   * @throws IllegalArgumentException if it is out of range
   */
  public Repeat withJitter(Duration jitter) {
    return new Repeat(name, firstDelay, period, jitter, runTimeout);
  }

  /**
   * Limits each run. One that takes longer is interrupted and reported, and the job goes on.
   *
   * @param runTimeout a positive time, in place of the scheduler's limit; or zero to use that
   * @return a copy with that limit
   * @throws IllegalArgumentException if it is negative
   */
  public Repeat withRunTimeout(Duration runTimeout) {
    return new Repeat(name, firstDelay, period, jitter, runTimeout);
  }

  private static void requireNotNegative(String setting, Duration value) {
    if (Objects.requireNonNull(value, setting).isNegative()) {
      throw new IllegalArgumentException(setting + " must be zero or more, but was " + value);
    }
  }
}
