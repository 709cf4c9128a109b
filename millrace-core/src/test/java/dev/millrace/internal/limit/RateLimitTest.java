package dev.millrace.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RateLimitTest {
  private static final long SECOND = 1_000_000_000;

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 500, 20_000})
  void lateTimersCostNoRateAndNoSecondHasAStartTooMany(int rate) {
    SplittableRandom random = new SplittableRandom(rate);
    RateLimit limit = new RateLimit(null);
    long now = 0;
    limit.setRate(rate, now);
    long[] starts = new long[20 * rate + 1];
    for (int i = 0; i < starts.length; i++) {
      long pause = limit.pauseNanos(now);
      now += pause < 0 ? 0 : pause + random.nextLong(4_000_000);
      limit.started(now);
      starts[i] = now;
    }

    for (int i = rate; i < starts.length; i++) {
      assertThat(starts[i] - starts[i - rate]).isGreaterThan(SECOND);
    }
    assertThat(now).isLessThan((long) (20 * SECOND / 0.989));
  }
}
