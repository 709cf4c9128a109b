package dev.millrace.monitor.internal.sampling;

import org.jspecify.annotations.Nullable;

/** The internal form of the public {@code Reading}, which documents the components. */
public record StoredReading(
    long epochMillis,
    int threads,
    int activeThreads,
    int queued,
    float completedPerSecond,
    float failedPerSecond,
    float rejectedPerSecond,
    @Nullable Times waited,
    @Nullable Times ran) {

  /** The internal form of the public {@code Percentiles}. */
  public record Times(long p50Nanos, long p90Nanos, long p99Nanos, long maxNanos) {}

  /** Returns the same figures at another time. */
  StoredReading at(long otherEpochMillis) {
    return new StoredReading(
        otherEpochMillis,
        threads,
        activeThreads,
        queued,
        completedPerSecond,
        failedPerSecond,
        rejectedPerSecond,
        waited,
        ran);
  }
}
