package dev.millrace.bench.measure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.bench.measure.Trace.Slot;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TraceTest {
  /** A second at 20 a second on 50 threads, then two at 100 a second on 4. */
  private final Trace trace =
      new Trace(
          IntStream.range(0, 60)
              .mapToObj(i -> i < 20 ? new Slot(0.05, 1, 50, 60) : new Slot(0.05, 5, 4, 6))
              .toList());

  @Test
  void firstThirdIsNotScored() {
    assertThat(trace.scored().throughput()).isCloseTo(100, within(1e-6));
    assertThat(trace.scored().meanBusy()).isEqualTo(4);
    assertThat(trace.scored().peakBusy()).isEqualTo(6);
  }

  @Test
  void settlingNeedsBothTheThroughputAndFewThreads() {
    assertThat(trace.settleSeconds(10, 4)).isEqualTo(2);
    assertThat(trace.settleSeconds(99, 100)).isEqualTo(2);
    assertThat(trace.settleSeconds(101, 100)).isInfinite();
  }
}
