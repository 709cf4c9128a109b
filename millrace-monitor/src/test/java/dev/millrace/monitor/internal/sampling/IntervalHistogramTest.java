package dev.millrace.monitor.internal.sampling;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class IntervalHistogramTest {
  @Test
  void percentilesAreWithinOnePercentFromMicrosecondsToDays() {
    for (long unit : new long[] {1_000, 1_000_000, Duration.ofMinutes(5).toNanos()}) {
      IntervalHistogram timings = new IntervalHistogram();
      for (int i = 1; i <= 1_000; i++) {
        timings.record(i * unit, 1);
      }
      StoredReading.Times seen = timings.endInterval();

      assertThat(seen.p50Nanos()).isBetween(500 * unit, 505 * unit);
      assertThat(seen.p90Nanos()).isBetween(900 * unit, 909 * unit);
      assertThat(seen.p99Nanos()).isBetween(990 * unit, 999 * unit);
      assertThat(seen.maxNanos()).isBetween(1_000 * unit, 1_010 * unit);
    }
  }

  @Test
  void sampleCountsForAsManyTasksAsItStandsFor() {
    IntervalHistogram timings = new IntervalHistogram();
    timings.record(1_000, 10_000);
    for (int i = 0; i < 50; i++) {
      timings.record(1_000_000, 1);
    }

    assertThat(timings.endInterval().p99Nanos()).isBetween(1_000L, 1_016L);
    assertThat(timings.endInterval()).isNull();
  }
}
