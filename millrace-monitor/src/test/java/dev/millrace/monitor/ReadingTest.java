package dev.millrace.monitor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.MillraceExecutor;
import dev.millrace.monitor.internal.sampling.StoredReading;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReadingTest extends Fixture {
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
  void firstPointOfANewPoolCoversTheWholeInterval() throws Exception {
    start(Monitor.builder());
    passTime(Duration.ofMillis(1_860));
    MillraceExecutor pool = pool("orders");
    fail(pool, 1, new IllegalStateException());
    passTime(Duration.ofMillis(140));
    advance(0);

    assertThat(monitor.history(pool).get(0))
        .extracting("completedPerSecond", "failedPerSecond")
        .containsExactly(0.5f, 0.5f);
  }

  @Test
  void extraReadingDoesNotMultiplyOneFailure() throws Exception {
    start(Monitor.builder());
    MillraceExecutor pool = pool("orders");
    advance(1);
    fail(pool, 1, new IllegalStateException());
    passTime(Duration.ofMillis(140));
    advance(0);

    assertThat(monitor.history(pool).get(1).failedPerSecond()).isEqualTo(1);
  }

  @Test
  void publicReadingHasEachStoredFigure() {
    StoredReading stored =
        new StoredReading(
            1,
            2,
            3,
            4,
            5f,
            6f,
            7f,
            new StoredReading.Times(8, 9, 10, 11),
            new StoredReading.Times(12, 13, 14, 15));

    assertThat(Reading.of(stored)).usingRecursiveComparison().isEqualTo(stored);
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
