package dev.millrace.micrometer.internal;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Counts weighted durations in fixed buckets. Micrometer's own histograms take no weights. The
 * bounds are the same everywhere, so that the counts of many processes can be added.
 */
public final class Histogram {
  /** In nanoseconds: 10, 20, 50, 100 µs and so on, up to 100 s. A bucket includes its bound. */
  private static final long[] BOUNDS =
      LongStream.iterate(10_000, decade -> decade * 10)
          .flatMap(decade -> LongStream.of(decade, 2 * decade, 5 * decade))
          .limit(22)
          .toArray();

  /** Each bucket's bound in seconds, as Prometheus spells it. The last bucket has no bound. */
  public static final List<String> LABELS =
      Stream.concat(Arrays.stream(BOUNDS).mapToObj(Histogram::seconds), Stream.of("+Inf")).toList();

  private final AtomicLongArray counts = new AtomicLongArray(LABELS.size());

  private static String seconds(long nanos) {
    return BigDecimal.valueOf(nanos, 9).stripTrailingZeros().toPlainString();
  }

  public void record(long nanos, int weight) {
    int found = Arrays.binarySearch(BOUNDS, nanos);
    counts.addAndGet(found >= 0 ? found : -found - 1, weight);
  }

  /** Returns the count of that bucket and of all below it. */
  public long countUpTo(int bucket) {
    long count = 0;
    for (int i = 0; i <= bucket; i++) {
      count += counts.get(i);
    }
    return count;
  }
}
