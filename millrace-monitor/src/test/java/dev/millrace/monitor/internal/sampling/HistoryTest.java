package dev.millrace.monitor.internal.sampling;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class HistoryTest {
  private static StoredReading reading(long time, int queued) {
    return new StoredReading(time, 1, 0, queued, 0f, 0f, 0f, null, null);
  }

  @Test
  void historyKeepsItsSpanAndNoMore() {
    History history = new History(Duration.ofMillis(10));
    for (int time = 1; time <= 1_000; time++) {
      history.add(reading(time, time));
    }

    assertThat(history.after(0)).hasSize(11).startsWith(reading(990, 990));
    assertThat(history.after(998)).containsExactly(reading(999, 999), reading(1_000, 1_000));
  }

  @Test
  void flatStretchKeepsOnlyItsEnds() {
    History history = new History(Duration.ofMillis(100));
    for (int time = 1; time <= 1_000; time++) {
      history.add(reading(time, 0));
    }
    history.add(reading(1_001, 5));

    assertThat(history.after(0))
        .containsExactly(reading(901, 0), reading(1_000, 0), reading(1_001, 5));
  }

  @Test
  void historyStaysInOrderWhenTheClockIsSetBack() {
    History history = new History(Duration.ofMillis(100));
    List.of(10, 20, 30, 15).forEach(time -> history.add(reading(time, time)));

    assertThat(history.after(0)).containsExactly(reading(10, 10), reading(15, 15));
  }
}
