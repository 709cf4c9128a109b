package dev.millrace.micrometer;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.micrometer.internal.Figure;
import dev.millrace.micrometer.internal.PoolCounter;
import dev.millrace.queue.WorkQueue;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import dev.millrace.task.Named;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.config.MeterFilter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class LaneAndKindMetersTest extends MeteredPools {
  private final AtomicInteger scans = new AtomicInteger();

  private record Job(String kindName, Runnable work) implements Runnable, Named {
    @Override
    public void run() {
      work.run();
    }
  }

  /** Returns fresh figures. The first scrape registers the meters of new lanes and kinds. */
  private Map<String, Double> scrapeLater() {
    clock.add(Duration.ofSeconds(15));
    scrape();
    return scrape();
  }

  private static String lane(String meter, String lane) {
    return "millrace_lane_%s{lane=\"%s\",name=\"orders\"}".formatted(meter, lane);
  }

  private static String laneOutcome(String lane, String outcome) {
    return lane("tasks_total", lane).replace("}", ",outcome=\"" + outcome + "\"}");
  }

  private static String kind(String meter, String kind) {
    return "millrace_kind_%s{kind=\"%s\",name=\"orders\"}".formatted(meter, kind);
  }

  private static void awaitEnded(MillraceExecutor pool, int tasks) {
    eventually(() -> assertThat(pool.getCompletedTaskCount()).isEqualTo(tasks));
  }

  private MillraceExecutor poolThatCountsScans() {
    MillraceExecutor pool =
        new MillraceExecutor(1, 1, 1, SECONDS, new WorkQueue<>(10)) {
          @Override
          public List<KindStats> kinds() {
            scans.incrementAndGet();
            return super.kinds();
          }
        };
    bind(new MillraceMetrics(own(pool), "orders", Tags.empty()));
    return pool;
  }

  @Test
  void laneShowsItsTasksAndIsNotPublishedAgainAsAKind() throws Exception {
    bind(new MillraceMetrics());
    Lane db = pool("orders", 4).lane("db", lane -> lane.maxConcurrency(1).queueCapacity(2));
    run(db, 3);
    occupy(db);
    db.execute(NOTHING);
    db.execute(NOTHING);
    assertThatThrownBy(() -> db.execute(NOTHING)).isInstanceOf(RejectedExecutionException.class);

    eventually(
        () ->
            assertThat(scrapeLater())
                .containsEntry("millrace_lanes{name=\"orders\"}", 1.0)
                .containsEntry(lane("active_threads", "db"), 1.0)
                .containsEntry(lane("queued_tasks", "db"), 2.0)
                .containsEntry(lane("wait_seconds_count", "db"), 4.0)
                .containsEntry(lane("run_seconds_count", "db"), 3.0)
                .containsEntry(laneOutcome("db", "succeeded"), 3.0)
                .containsEntry(laneOutcome("db", "rejected"), 1.0));
    assertThat(registry.scrape()).doesNotContain("kind=\"db\"");
  }

  @Test
  void eachOutcomeOfALaneReadsItsOwnFigure() {
    Map<Figure, Double> figures =
        Figure.of(new LaneStats("db", 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9), null);

    assertThat(Figure.outcomes())
        .map(outcome -> outcome.in(figures))
        .containsExactly(1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0);
    assertThat(Figure.outcomes())
        .map(Figure::tagValue)
        .isEqualTo(PoolCounter.outcomes().stream().map(PoolCounter::tagValue).toList());
  }

  @Test
  void keysAreCountedAndNeverATag() {
    bind(new MillraceMetrics());
    KeyedExecutor<String> customers = pool("orders", 2).keyed("customers");
    List.of("alice", "bob", "bob").forEach(key -> customers.execute(key, gate::join));

    assertThat(scrapeLater()).containsEntry(lane("keys", "customers"), 2.0);
    assertThat(registry.scrape()).doesNotContain("alice");
  }

  @Test
  void kindShowsItsTasksUnderANameThatStaysText() {
    bind(new MillraceMetrics());
    MillraceExecutor pool = pool("orders", 1);
    String name = "GET /\"a\"}";
    String escaped = "GET /\\\"a\\\"}";
    assertThatThrownBy(pool.submit(new Job(name, () -> Integer.parseInt("x")))::get)
        .hasCauseInstanceOf(NumberFormatException.class);
    for (int i = 0; i < 3; i++) {
      pool.execute(new Job(name, gate::join));
    }

    eventually(
        () ->
            assertThat(scrapeLater())
                .containsEntry(kind("active_threads", escaped), 1.0)
                .containsEntry(kind("queued_tasks", escaped), 2.0)
                .containsEntry(kind("wait_seconds_count", escaped), 2.0)
                .containsEntry(kind("run_seconds_count", escaped), 1.0)
                .containsEntry(kind("failed_tasks_total", escaped), 1.0)
                .containsEntry(kind("held_back", escaped), 0.0));
  }

  @Test
  void kindThatIsHeldBackSaysSo() {
    bind(new MillraceMetrics());
    MillraceExecutor pool = own(MillraceExecutor.builder("orders").autoSize(18, 20).build());

    eventually(
        () -> {
          pool.execute(new Job("healthy", NOTHING));
          pool.execute(new Job("sick", gate::join));
          assertThat(scrapeLater())
              .containsEntry(kind("held_back", "sick"), 1.0)
              .containsEntry(kind("held_back", "healthy"), 0.0);
        });
  }

  @Test
  void seriesStopAtTheDocumentedNumberAndNoTaskIsLeftOut() throws Exception {
    bind(new MillraceMetrics());
    MillraceExecutor pool = pool("orders", 1);
    assertThat(metersOf("orders")).hasSize(75);
    for (int i = 0; i < 200; i++) {
      run(pool.lane("lane" + i), 1);
      pool.submit(new Job("kind" + i, NOTHING)).get();
    }
    awaitEnded(pool, 400);

    Map<String, Double> series = scrapeLater();

    assertThat(series.keySet()).filteredOn(key -> key.startsWith("millrace_lane_")).hasSize(561);
    assertThat(series.keySet()).filteredOn(key -> key.startsWith("millrace_kind_")).hasSize(88);
    assertThat(series)
        .containsEntry(laneOutcome("(other)", "succeeded"), 168.0)
        .containsEntry(kind("run_seconds_count", "(other)"), 190.0);
  }

  @Test
  void kindThatLosesItsPlaceLosesItsMeters() throws Exception {
    bind(new MillraceMetrics());
    MillraceExecutor pool = pool("orders", 1);
    for (int i = 0; i < BreakdownMeters.MAX_KINDS; i++) {
      pool.submit(new Job("early" + i, NOTHING)).get();
    }
    awaitEnded(pool, BreakdownMeters.MAX_KINDS);
    scrapeLater();

    pool.execute(new Job("hung", gate::join));

    eventually(() -> assertThat(scrapeLater()).containsEntry(kind("active_threads", "hung"), 1.0));
    assertThat(scrape().keySet()).filteredOn(key -> key.contains("early")).hasSize(9 * 8);
  }

  @Test
  void poolsOfOneNameAreAddedUpAndTheMetersLeaveWithTheLast() throws Exception {
    bind(new MillraceMetrics());
    MillraceExecutor old = pool("orders", 1);
    MillraceExecutor replacement = pool("orders", 1);
    run(old.lane("db"), 2);
    run(replacement.lane("db"), 1);
    eventually(() -> assertThat(scrapeLater()).containsEntry(laneOutcome("db", "succeeded"), 3.0));

    run(old.lane("db"), 4);
    old.close();
    assertThat(scrapeLater()).containsEntry(laneOutcome("db", "succeeded"), 7.0);

    replacement.close();
    assertThat(metersOf("orders")).isEmpty();
  }

  @Test
  void metersOfALaneSurviveACollection() throws Exception {
    bind(new MillraceMetrics());
    Lane db = pool("orders", 1).lane("db");
    run(db, 1);
    scrapeLater();

    System.gc();
    run(db, 1);

    eventually(() -> assertThat(scrapeLater()).containsEntry(laneOutcome("db", "succeeded"), 2.0));
  }

  @Test
  void scrapesScanTheQueueOnceASecond() throws Exception {
    MillraceExecutor pool = poolThatCountsScans();
    run(pool, 1);
    run(pool.lane("db"), 1);

    assertThat(scrapeLater()).containsKey(lane("queued_tasks", "db"));
    assertThat(scans).hasValue(1);

    clock.add(Duration.ofSeconds(1));
    scrape();
    assertThat(scans).hasValue(2);
  }

  @Test
  void denyingTheMetersStopsTheScan() throws Exception {
    registry
        .config()
        .meterFilter(MeterFilter.denyNameStartsWith("millrace.lane"))
        .meterFilter(MeterFilter.denyNameStartsWith("millrace.kind"));
    run(poolThatCountsScans(), 1);

    assertThat(scrapeLater()).containsKey("executor_queued_tasks{name=\"orders\"}");
    assertThat(scans).hasValue(0);
  }
}
