package dev.millrace.internal.limit;

import java.util.function.LongSupplier;

/**
 * Decides for {@code maxQueueDelay} whether a queue is too slow for one more task.
 *
 * <p>The expected wait is the backlog divided by the rate at which tasks have lately left (Little's
 * law). The age of the oldest task would tell the same too late: by then an overload has queued
 * several times the limit. As in CoDel, only an excess that lasts counts, so a burst passes.
 *
 * <p>Submitters call it concurrently. The monitor guards the measurement, and a race on the other
 * fields only moves the moment at which refusals begin or end.
 */
public final class QueueDelay {
  private static final int WINDOWS_PER_LIMIT = 16;

  private final LongSupplier departures;

  // The window that is being measured.
  private volatile long windowStart;
  private long departuresBefore;

  /** Whether the queue was empty in this window, whose rate then says nothing about its speed. */
  private volatile boolean wasEmpty = true;

  // Sums over the past windows, which decay with the limit as their time constant.
  private double nanos;
  private double tasks;
  private long summedAt = System.nanoTime();

  private volatile double nanosPerTask;
  private volatile boolean above;
  private volatile long aboveSince;

  /** {@code departures} counts the tasks that have left. It is read a few times in each limit. */
  public QueueDelay(LongSupplier departures) {
    this.departures = departures;
    this.windowStart = System.nanoTime() - Long.MAX_VALUE / 2;
  }

  /** Returns whether a task may join the given number of tasks that wait. */
  public boolean admits(long backlog, long limitNanos) {
    if (backlog > 0) {
      return admits(backlog, limitNanos, System.nanoTime());
    }
    if (!wasEmpty || above) {
      wasEmpty = true;
      above = false;
    }
    return true;
  }

  boolean admits(long backlog, long limitNanos, long now) {
    long since = now;
    if (now - windowStart >= limitNanos / WINDOWS_PER_LIMIT) {
      since = endWindow(limitNanos, now);
    }
    double expected = (double) (backlog + 1) * nanosPerTask;
    if (expected <= limitNanos) {
      // An overload hovers at the limit, and must not pass for a new burst at each crossing.
      if (above && 2 * expected < limitNanos) {
        above = false;
      }
      return true;
    }
    if (!above) {
      aboveSince = since;
      above = true;
    }
    return now - aboveSince < limitNanos / 2;
  }

  /** Returns the time from which the new estimate is known to hold. */
  private synchronized long endWindow(long limitNanos, long now) {
    long start = windowStart;
    if (now - start < limitNanos / WINDOWS_PER_LIMIT) {
      return now; // Another thread has ended it.
    }
    long count = departures.getAsLong();
    boolean valid = !wasEmpty;
    if (valid) {
      double kept = Math.exp((double) (summedAt - now) / limitNanos);
      nanos = kept * nanos + (double) (now - start);
      tasks = kept * tasks + (double) Math.max(count - departuresBefore, 0);
      summedAt = now;
      nanosPerTask = nanos / Math.max(tasks, 1);
    }
    departuresBefore = count;
    windowStart = now;
    wasEmpty = false;
    return valid ? start : now;
  }

  /** Returns whether the expected wait has lately been above the limit. */
  public boolean isAbove() {
    return above;
  }
}
