package dev.millrace.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A simulated queue that serves one task a millisecond, under a limit of 100 ms. */
class QueueDelayTest {
  private static final long MILLI = 1_000_000;

  private long served;
  private final QueueDelay delay = new QueueDelay(() -> served);
  private long now = System.nanoTime();
  private int backlog;
  private int refused;
  private int longest;

  private void run(int millis, int arrivalsPerMilli) {
    for (int i = 0; i < millis; i++, now += MILLI) {
      for (int j = 0; j < arrivalsPerMilli; j++) {
        boolean admitted =
            backlog == 0 ? delay.admits(0, 100 * MILLI) : delay.admits(backlog, 100 * MILLI, now);
        backlog += admitted ? 1 : 0;
        refused += admitted ? 0 : 1;
      }
      longest = Math.max(longest, backlog);
      served += Math.min(backlog, 1);
      backlog -= Math.min(backlog, 1);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 5, 50})
  void lastingOverloadIsHeldAtTheLimit(int factor) {
    run(4_000, factor);
    longest = 0;
    long before = served;
    run(2_000, factor);

    assertThat(longest).isBetween(95, 105);
    assertThat(served - before).isEqualTo(2_000);
  }

  @Test
  void burstsPassEachTime() {
    for (int burst = 0; burst < 3; burst++) {
      run(2, 500);
      run(2_000, 0);
    }

    assertThat(refused).isZero();
    assertThat(served).isEqualTo(3_000);
  }

  @Test
  void backlogUnderTheLimitIsNeverRefused() {
    run(1, 90);
    run(5_000, 1);

    assertThat(refused).isZero();
  }
}
