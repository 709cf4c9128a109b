package dev.millrace.monitor.internal.sampling;

import org.jspecify.annotations.Nullable;

/**
 * The internal form of the public {@code Reading}, which documents the components. A figure that a
 * watched pool does not give is null.
 */
public record StoredReading(
    long epochMillis,
    @Nullable Integer threads,
    @Nullable Integer activeThreads,
    @Nullable Integer queued,
    @Nullable Float completedPerSecond,
    @Nullable Float failedPerSecond,
    @Nullable Float rejectedPerSecond,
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
