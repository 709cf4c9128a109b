package dev.millrace.monitor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.MillraceExecutor;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReadingTest extends Fixture {
  private static Reading reading(long time, int queued) {
    return new Reading(time, 1, 0, queued, 0, 0, 0, null, null);
  }

  @Test
  void percentilesAreWithinOnePercentFromMicrosecondsToDays() {
    for (long unit : new long[] {1_000, 1_000_000, Duration.ofMinutes(5).toNanos()}) {
      IntervalHistogram timings = new IntervalHistogram();
      for (int i = 1; i <= 1_000; i++) {
        timings.record(i * unit, 1);
      }
      Percentiles seen = timings.endInterval();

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

  @Test
  void waitingIsKeptApartFromRunning() throws Exception {
    start(Monitor.builder());
    MillraceExecutor pool = pool("orders", "threads=1");
    occupy(pool, 1);
    enqueue(pool, 9);
    eventually().until(() -> pool.oldestQueuedAge().toMillis() >= 200);
    advance(1);
    gate.countDown();
    eventually().until(() -> pool.times().runCount() == 10);
    awaitRest(pool);
    advance(2);

    List<Reading> history = monitor.history(pool);
    assertThat(history.get(0))
        .extracting("threads", "activeThreads", "queued", "ran")
        .containsExactly(1, 1, 9, null);
    Reading after = history.get(1);
    assertThat(after.completedPerSecond()).isEqualTo(5);
    assertThat(after.waited().p50Nanos()).isGreaterThan(MILLISECONDS.toNanos(100));
    assertThat(after.ran().maxNanos()).isGreaterThan(MILLISECONDS.toNanos(100));
    assertThat(after.ran().p50Nanos()).isLessThan(after.waited().p50Nanos() / 2);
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

  @Test
  void badSettingIsRefusedByName() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Monitor.builder().interval(Duration.ZERO))
        .withMessage("interval must be from 10 ms to 1 minute, but was PT0S");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Monitor.builder().history(Duration.ofDays(30)).start())
        .withMessage("history must be from 1 to 100,000 intervals of PT1S, but was PT720H");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Monitor.builder().instance("two\nlines"))
        .withMessageStartingWith("instance must be one short line");
  }
}
