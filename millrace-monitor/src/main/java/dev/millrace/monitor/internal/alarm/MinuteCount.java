package dev.millrace.monitor.internal.alarm;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** Counts events in a sliding window of one minute. Not thread-safe. */
final class MinuteCount {
  static final long MINUTE_NANOS = Duration.ofMinutes(1).toNanos();

  private record Batch(long nanoTime, long events) {}

  private final Deque<Batch> batches = new ArrayDeque<>(1);
  private long total;

  /** Adds the events since the last call, and returns the count. */
  long advance(long nanoTime, long events) {
    while (!batches.isEmpty() && nanoTime - batches.getFirst().nanoTime() >= MINUTE_NANOS) {
      total -= batches.removeFirst().events();
    }
    if (events > 0) {
      batches.addLast(new Batch(nanoTime, events));
      total += events;
    }
    return total;
  }
}
