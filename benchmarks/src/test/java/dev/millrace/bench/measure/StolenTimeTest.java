package dev.millrace.bench.measure;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StolenTimeTest {
  @Test
  void shareIsOfAllTimeBetweenTwoReadingsWithGuestTimeCountedOnce() {
    StolenTime before = StolenTime.parse("cpu  100 0 10 500 0 0 5 70 3 0");
    StolenTime after = StolenTime.parse("cpu  200 0 30 530 0 0 5 120 43 0");

    assertThat(after.shareSince(before)).isEqualTo(0.25);
  }

  @Test
  void nothingIsStolenInNoTime() {
    assertThat(new StolenTime(7, 90).shareSince(new StolenTime(7, 90))).isZero();
  }
}
