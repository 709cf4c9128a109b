package dev.millrace.time;

import dev.millrace.internal.timer.Advancer;
import dev.millrace.internal.timer.ManualClockAccess;
import dev.millrace.internal.timer.ManualTime;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * A clock for tests, which moves only when it is advanced. It drives the timers, time-outs and lane
 * rates of the pools that are built with it, and does not keep them reachable. It is thread-safe.
 *
 * <pre>{@code
 * ManualClock clock = new ManualClock();
 * try (MillraceScheduler jobs = MillraceScheduler.builder("test").clock(clock).build()) {
 *   ScheduledFuture<String> report = jobs.schedule(() -> "sent", 7, TimeUnit.DAYS);
 *   clock.advance(Duration.ofDays(7));
 *   System.out.println(report.isDone()); // true
 * }
 * }</pre>
 *
 * <p>Code under test can read it as a {@link LongSupplier} of nanoseconds, as an {@link
 * InstantSource}, or through {@link #withZone} as a {@link java.time.Clock}.
 */
public final class ManualClock implements InstantSource, LongSupplier {
  static {
    ManualClockAccess.install(clock -> clock instanceof ManualClock ours ? ours.advancer : null);
  }

  private final ManualTime time = new ManualTime();
  private final Advancer advancer = new Advancer(time);
  private final Instant start;

  /** Creates a clock that shows 2000-01-01T00:00:00Z. */
  public ManualClock() {
    this(Instant.parse("2000-01-01T00:00:00Z"));
  }

  /**
   * Creates a clock that shows the given instant.
   *
   * @param start what {@link #instant} returns until the clock is advanced
   */
  public ManualClock(Instant start) {
    this.start = Objects.requireNonNull(start, "start");
  }

  /**
   * Moves the clock forward, and returns when all that fell due has run.
   *
   * <p>It first waits for the tasks that its pools already have. Then it stops at each deadline in
   * turn, lets one timer fire, and waits for whatever that causes in any of its pools. All of that
   * happens-before the return. Calls from several threads take turns.
   *
   * <p>The clock does not wait for a task that is <em>blocked</em>: one that is in {@link #sleep},
   * or in an untimed wait for a future of one of its pools, or that has outlasted the {@linkplain
   * #patience patience}.
   *
   * @param duration how far to move; with zero, this only waits for what is due already
   * @throws IllegalArgumentException if the duration is negative, or would take the clock more than
   *     292 years from its start; then it has not moved
   * @throws IllegalStateException if the caller is a thread of one of the clock's pools; if it is
   *     interrupted, which stays set; or if tasks are still busy at the {@linkplain #patience
   *     limit}, in which case the message names them. The clock stays where it had got to.
   */
  public void advance(Duration duration) {
    try {
      advancer.advance(nanosOf(duration));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while advancing " + this, e);
    }
  }

  /**
   * Blocks until another thread has advanced the clock by the given time. A task calls this to
   * stand for a slow call, and {@link #advance} then spends no real time on it.
   *
   * @param duration how long to sleep, on this clock
   * @throws IllegalArgumentException if the duration is negative
   * @throws InterruptedException if interrupted, as by a time-out
   */
  public void sleep(Duration duration) throws InterruptedException {
    time.sleep(nanosOf(duration));
  }

  /**
   * Sets how much real time {@link #advance} gives to tasks that do not end.
   *
   * @param blockedAfter how long a task may wait for another thread, as on a latch, before the
   *     clock moves on without it. While its pool has a time-out pending, the same goes for a task
   *     in {@code Thread.sleep}, and after three times as long for one that computes or does I/O.
   *     The default is one second.
   * @param limit how long {@code advance} waits for a task, or for an endless run of tasks at one
   *     instant, before it throws. A whole call may take six times as long. Before it returns, it
   *     gives a waiting task that it has started 30% of this. The default is ten seconds.
   * @return this clock
   * @throws IllegalArgumentException unless {@code 0 < blockedAfter < limit}
   */
  public ManualClock patience(Duration blockedAfter, Duration limit) {
    long blockedNanos =
        TimeUnit.NANOSECONDS.convert(Objects.requireNonNull(blockedAfter, "blockedAfter"));
    long limitNanos = TimeUnit.NANOSECONDS.convert(Objects.requireNonNull(limit, "limit"));
    if (blockedNanos <= 0 || limitNanos <= blockedNanos) {
      throw new IllegalArgumentException(
          "patience needs 0 < blockedAfter < limit, but blockedAfter was %s and limit %s"
              .formatted(blockedAfter, limit));
    }
    advancer.setPatience(blockedNanos, limitNanos);
    return this;
  }

  /**
   * {@return how many nanoseconds the clock has been advanced, in place of {@link System#nanoTime}}
   */
  public long nanoTime() {
    return time.getAsLong();
  }

  /** {@return {@link #nanoTime}} */
  @Override
  public long getAsLong() {
    return nanoTime();
  }

  /** {@return its start, plus the time that it has been advanced} */
  @Override
  public Instant instant() {
    return start.plusNanos(nanoTime());
  }

  @Override
  public String toString() {
    return "ManualClock[" + instant() + "]";
  }

  private static long nanosOf(Duration duration) {
    if (Objects.requireNonNull(duration, "duration").isNegative()) {
      throw new IllegalArgumentException("duration must be zero or more, but was " + duration);
    }
    return TimeUnit.NANOSECONDS.convert(duration);
  }
}
