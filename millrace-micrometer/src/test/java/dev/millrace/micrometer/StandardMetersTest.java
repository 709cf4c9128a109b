package dev.millrace.micrometer;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.queue.WorkQueue;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.ExecutorServiceMetrics;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares our {@code executor.*} meters with Micrometer's for a JDK pool, in one registry. */
class StandardMetersTest extends MeteredPools {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void haveMicrometersNamesTagsTypesAndUnits(boolean oursFirst) {
    if (oursFirst) {
      millracePool();
      jdkPool("jdk");
    } else {
      jdkPool("jdk");
      millracePool();
    }

    assertThat(shapes("orders")).hasSize(9).containsExactlyInAnyOrderElementsOf(shapes("jdk"));
    assertThat(series("orders").keySet())
        .contains("executor_seconds_max", "executor_idle_seconds_count")
        .isEqualTo(series("jdk").keySet());
  }

  @Test
  void haveMicrometersValuesUnderTheSameLoad() throws Exception {
    for (ExecutorService pool : List.of(millracePool(), jdkPool("jdk"))) {
      run(pool, 7);
      occupy(pool);
      occupy(pool);
      pool.execute(NOTHING);
    }

    eventually(
        () -> {
          Map<String, Double> expected = series("jdk");
          expected.keySet().removeIf(name -> name.endsWith("_sum") || name.endsWith("_max"));
          assertThat(expected)
              .containsEntry("executor_seconds_count", 7.0)
              .containsEntry("executor_idle_seconds_count", 9.0)
              .containsEntry("executor_queue_remaining_tasks", 4.0);
          assertThat(series("orders")).containsAllEntriesOf(expected);
        });
  }

  @Test
  void takeFurtherTagsAsMicrometersDo() {
    Tags tags = Tags.of("team", "billing");
    ExecutorServiceMetrics.monitor(registry, own(newJdkPool()), "jdk", tags);

    bind(new MillraceMetrics(tags));
    pool("orders", 1);

    assertThat(shapes("orders")).hasSize(9).containsExactlyInAnyOrderElementsOf(shapes("jdk"));
    assertThat(metersOf("orders")).allMatch(m -> "billing".equals(m.getId().getTag("team")));
  }

  @Test
  void countASchedulersTimersAsQueued() {
    bind(new MillraceMetrics());
    MillraceScheduler scheduler = own(MillraceScheduler.builder("orders").build());

    scheduler.schedule(NOTHING, 1_000, SECONDS);

    assertThat(orders("executor_queued_tasks")).isEqualTo(1);
    assertThat(orders("millrace_queued_age_seconds")).isZero();
  }

  @Test
  void ofAnotherPoolWithTheSameNameAreNeitherFedNorRemoved() throws Exception {
    jdkPool("orders");
    List<Meter> theirs = List.copyOf(metersOf("orders"));
    bind(new MillraceMetrics());
    MillraceExecutor pool = pool("orders", 1);

    run(pool, 3);

    eventually(() -> assertThat(outcome("succeeded")).isEqualTo(3));
    assertThat(orders("executor_idle_seconds_count")).isZero();
    pool.close();
    eventually(() -> assertThat(metersOf("orders")).containsExactlyInAnyOrderElementsOf(theirs));
  }

  @Test
  void thatMicrometerPublishedFirstAreCompletedWithoutAWarning() throws Exception {
    registry.config().commonTags("application", "shop");
    MillraceExecutor pool = pool("orders", 1);
    new ExecutorServiceMetrics(pool, "orders", Tags.empty()).bindTo(registry);

    List<String> warnings = warningsOf(() -> bind(new MillraceMetrics()));
    run(pool, 1);

    assertThat(warnings).isEmpty();
    assertThat(shapes("orders")).hasSize(9);
    assertThat(registry.get("executor.idle").timer().count()).isEqualTo(1);
  }

  private ExecutorService millracePool() {
    MillraceExecutor pool = own(new MillraceExecutor(2, 3, 60, SECONDS, new WorkQueue<>(5)));
    bind(new MillraceMetrics(pool, "orders", Tags.empty()));
    return pool;
  }

  private ExecutorService jdkPool(String name) {
    return ExecutorServiceMetrics.monitor(registry, own(newJdkPool()), name);
  }

  private static ExecutorService newJdkPool() {
    return new ThreadPoolExecutor(2, 3, 60, SECONDS, new ArrayBlockingQueue<>(5));
  }

  /** Describes each standard meter of a pool by all but the pool's name. */
  private List<String> shapes(String pool) {
    return metersOf(pool).stream()
        .filter(meter -> meter.getId().getName().startsWith("executor"))
        .map(
            meter ->
                String.join(
                    " ",
                    meter.getId().withTags(Tags.of("name", "")).toString(),
                    meter.getId().getType().name(),
                    meter.getClass().getName(),
                    meter.getId().getBaseUnit()))
        .toList();
  }

  private Map<String, Double> series(String pool) {
    String label = "{name=\"" + pool + "\"}";
    return scrape().entrySet().stream()
        .filter(series -> series.getKey().startsWith("executor") && series.getKey().endsWith(label))
        .collect(Collectors.toMap(s -> s.getKey().replace(label, ""), Map.Entry::getValue));
  }
}
