package dev.millrace.monitor;

/**
 * How long the tasks of one interval waited, or ran, in nanoseconds. Each value is at most 1% or 16
 * ns above the timing that it stands for. A busy pool times only a sample of its tasks, and can
 * miss the slowest.
 *
 * @param p50Nanos the median
 * @param p90Nanos the time that nine tasks in ten did not exceed
 * @param p99Nanos the time that 99 tasks in 100 did not exceed
 * @param maxNanos the longest time seen
 */
public record Percentiles(long p50Nanos, long p90Nanos, long p99Nanos, long maxNanos) {}
