package dev.millrace.internal.limit;

import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Spaces a lane's starts evenly, by the generic cell rate algorithm (GCRA). Not thread-safe.
 *
 * <p>A timer wakes late, so a start may be made up for {@link #CATCH_UP_NANOS}. To keep that from
 * putting one start too many into some second, a second's starts are spread over a little more than
 * a second. An injected clock's timers are never late, so there the spacing is exact.
 */
public final class RateLimit {
  private static final long CATCH_UP_NANOS = 5_000_000;

  private final @Nullable LongSupplier clock;
  private final long catchUpNanos;

  /** Zero for no limit. */
  private long intervalNanos;

  private long nextStart;

  /** Whether {@code nextStart} was in the future when the clock was last read. */
  private boolean paused;

  /** Creates a limit on the given clock, or with null on the system's. */
  public RateLimit(@Nullable LongSupplier clock) {
    this.clock = clock;
    this.catchUpNanos = clock == null ? CATCH_UP_NANOS : 0;
  }

  /** Returns the time, as the other methods take it. */
  public long now() {
    return clock == null ? System.nanoTime() : clock.getAsLong();
  }

  /** Sets the starts a second, or 0 for no limit. The new interval counts from the last start. */
  public void setRate(double rate, long now) {
    // The second half of the margin is for the delay between a start and the task's first line.
    long interval = rate == 0 ? 0 : (long) Math.ceil((1e9 + 2 * catchUpNanos) / rate);
    nextStart = intervalNanos == 0 ? now : nextStart - intervalNanos + interval;
    intervalNanos = interval;
    paused = interval != 0 && nextStart - now > 0;
  }

  public boolean isLimited() {
    return intervalNanos != 0;
  }

  /** Returns how many tasks may start before this is asked again. */
  public int allowance() {
    if (intervalNanos == 0) {
      return Integer.MAX_VALUE;
    }
    endPauseIfOver();
    return paused ? 0 : 1;
  }

  public void endPauseIfOver() {
    paused = paused && nextStart - now() > 0;
  }

  public void started(long now) {
    nextStart = now + Math.max(nextStart - now, -catchUpNanos) + intervalNanos;
    paused = nextStart - now > 0;
  }

  /** Returns the time until the next start, or a negative number if the lane is not paused. */
  public long pauseNanos(long now) {
    return paused ? Math.max(nextStart - now, 0) : -1;
  }
}
