package dev.millrace.micrometer;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolObserver;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.ExecutorServiceMetrics;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.distribution.DistributionStatisticConfig;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TimingsTest extends MeteredPools {
  private static final long MILLISECOND = MILLISECONDS.toNanos(1);
  private static final int HEAVY = WeightedTimer.MAX_REPEATS + 1;

  private PoolObserver feed;

  @AfterEach
  void detach() {
    if (feed != null) {
      feed.detached();
    }
  }

  @Test
  void waitingIsKeptApartFromRunning() throws Exception {
    MillraceExecutor pool = pool("orders", 1);
    occupy(pool);
    bind(new MillraceMetrics(pool));
    for (int i = 0; i < 10; i++) {
      pool.execute(NOTHING);
    }
    eventually(() -> assertThat(orders("millrace_queued_age_seconds")).isGreaterThan(0.2));
    gate.complete(null);

    eventually(() -> assertThat(bucket("ran", "+Inf")).isGreaterThanOrEqualTo(10));
    assertThat(bucket("waited", "+Inf")).isEqualTo(10);
    assertThat(bucket("waited", "0.1")).isLessThan(5);
    assertThat(bucket("ran", "0.1")).isGreaterThan(5);
    assertThat(orders("executor_idle_seconds_sum")).isGreaterThan(orders("executor_seconds_sum"));
  }

  @Test
  void sampleCountsForAllTheTasksThatItStandsFor() {
    feedByHand();

    feed.taskRan(2 * MILLISECOND, 100);
    feed.taskRan(SECONDS.toNanos(3), 1);

    assertThat(orders("executor_seconds_count")).isEqualTo(101);
    assertThat(orders("executor_seconds_sum")).isCloseTo(3.2, within(1e-9));
    assertThat(orders("executor_seconds_max")).isEqualTo(3);
    assertThat(List.of(bucket("ran", "0.001"), bucket("ran", "0.002"), bucket("ran", "5")))
        .containsExactly(0.0, 100.0, 101.0);
    assertThat(orders("executor_idle_seconds_count")).isZero();
  }

  @Test
  void bucketsRunFromTenMicrosecondsToInfinity() {
    feedByHand();

    feed.taskWaited(0, 1);
    feed.taskWaited(MICROSECONDS.toNanos(10) + 1, 2);
    feed.taskWaited(SECONDS.toNanos(100), 4);
    feed.taskWaited(Long.MAX_VALUE, 8);

    assertThat(List.of("0.00001", "0.00002", "50", "100", "+Inf"))
        .map(bound -> bucket("waited", bound))
        .containsExactly(1.0, 3.0, 3.0, 7.0, 15.0);
  }

  @Test
  void countAndSumGoOnWhenTheRateIsTooHighForATimer() {
    ExecutorServiceMetrics.monitor(registry, own(Executors.newFixedThreadPool(1)), "jdk");
    feedByHand();

    feed.taskRan(MILLISECOND, 10);
    feed.taskRan(MILLISECOND, 1_000_000_000);
    feed.taskRan(MILLISECOND, 1);

    assertThat(orders("executor_seconds_count")).isEqualTo(1_000_000_011);
    assertThat(orders("executor_seconds_sum")).isCloseTo(1_000_000.011, within(1e-6));
    assertThat(bucket("ran", "0.001")).isEqualTo(1_000_000_011);
    assertThat(scrape()).containsKey("executor_seconds_max{name=\"jdk\"}");
    assertThat(registry.scrape()).containsOnlyOnce("# TYPE executor_seconds summary");
  }

  @Test
  void countGoesOnInEveryRegistryOfAComposite() {
    CompositeMeterRegistry composite = new CompositeMeterRegistry().add(registry);
    feed = SharedMeters.join(composite, Tags.of("name", "orders"), Set::of, pool("orders", 1));

    feed.taskRan(MILLISECOND, 10);
    feed.taskRan(MILLISECOND, HEAVY);

    assertThat(orders("executor_seconds_count")).isEqualTo(10 + HEAVY);
  }

  @Test
  void lateSampleBringsNoMeterBack() {
    feedByHand();
    PoolObserver detached = feed;
    feed = null;

    detached.detached();
    detached.taskRan(MILLISECOND, HEAVY);

    assertThat(metersOf("orders")).isEmpty();
  }

  @Test
  void configuredHistogramIsFilledAtAnyRateBesideAJdkPools() {
    registry
        .config()
        .meterFilter(
            new MeterFilter() {
              @Override
              public DistributionStatisticConfig configure(
                  Meter.Id id, DistributionStatisticConfig config) {
                return DistributionStatisticConfig.builder()
                    .percentilesHistogram(true)
                    .build()
                    .merge(config);
              }
            });
    ExecutorServiceMetrics.monitor(registry, own(Executors.newFixedThreadPool(1)), "jdk");
    feedByHand();

    feed.taskRan(MILLISECOND, HEAVY);

    assertThat(scrape())
        .containsEntry("executor_seconds_bucket{name=\"orders\",le=\"0.001\"}", (double) HEAVY)
        .containsEntry("executor_seconds_bucket{name=\"jdk\",le=\"0.001\"}", 0.0);
  }

  @Test
  void countsFollowARealFlood() throws Exception {
    int tasks = 2_000_000;
    MillraceExecutor pool =
        own(MillraceExecutor.builder("orders").threads(2).whenFull(Overload.block()).build());
    bind(new MillraceMetrics(pool));

    for (int i = 0; i < tasks; i++) {
      pool.execute(NOTHING);
    }

    eventually(() -> assertThat(outcome("succeeded")).isEqualTo(tasks));
    eventually(() -> assertThat(bucket("ran", "+Inf")).isEqualTo((double) pool.times().runCount()));
    assertThat(bucket("waited", "+Inf")).isEqualTo((double) pool.times().waitCount());
    assertThat(List.of("executor_seconds_count", "executor_idle_seconds_count"))
        .allSatisfy(count -> assertThat(orders(count)).isCloseTo(tasks, withinPercentage(25)));
  }

  private void feedByHand() {
    feed = SharedMeters.join(registry, Tags.of("name", "orders"), Set::of, pool("orders", 1));
  }

  private Double bucket(String timing, String bound) {
    return scrape()
        .get("millrace_" + timing + "_tasks_total{name=\"orders\",within=\"" + bound + "\"}");
  }
}
