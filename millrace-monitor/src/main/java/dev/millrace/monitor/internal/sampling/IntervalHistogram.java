package dev.millrace.monitor.internal.sampling;

import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Collects one kind of timing for the current interval. A pool reports a few thousand samples a
 * second at most, so a lock will do, and it lets an idle pool go without a histogram.
 */
final class IntervalHistogram {
  private static final long RESOLUTION_NANOS = 16;
  private static final int SIGNIFICANT_DIGITS = 2;

  /** Guarded by this. Null until the interval's first sample. */
  private @Nullable Histogram current;

  /** Records a sample that stands for {@code weight} tasks. */
  synchronized void record(long nanos, int weight) {
    if (current == null) {
      current = new Histogram(RESOLUTION_NANOS, 2 * RESOLUTION_NANOS, SIGNIFICANT_DIGITS);
      current.setAutoResize(true);
    }
    current.recordValueWithCount(Math.max(nanos, 0), weight);
  }

  /** Ends the interval, and returns its percentiles, or null if it had no sample. */
  StoredReading.@Nullable Times endInterval() {
    Histogram ended;
    synchronized (this) {
      ended = current;
      current = null;
    }
    if (ended == null) {
      return null;
    }
    return new StoredReading.Times(
        ended.getValueAtPercentile(50),
        ended.getValueAtPercentile(90),
        ended.getValueAtPercentile(99),
        ended.getValueAtPercentile(100));
  }
}
