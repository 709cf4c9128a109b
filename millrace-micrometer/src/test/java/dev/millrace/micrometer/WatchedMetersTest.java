package dev.millrace.micrometer;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import dev.millrace.spi.PoolProbe;
import dev.millrace.stats.PoolObserver;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.ExecutorServiceMetrics;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WatchedMetersTest extends MeteredPools {
  private static ThreadPoolExecutor jdkPool() {
    return new ThreadPoolExecutor(1, 3, 60, SECONDS, new ArrayBlockingQueue<>(5));
  }

  private <P extends ExecutorService> P watched(P pool) {
    PoolRegistry.watch("orders", own(pool));
    return pool;
  }

  /** Returns every series of the pool "orders", by its name. */
  private Map<String, Double> series() {
    Map<String, Double> series = new TreeMap<>();
    scrape()
        .forEach(
            (name, value) -> {
              if (name.contains("name=\"orders\"")) {
                series.put(name.replace("{name=\"orders\"}", ""), value);
              }
            });
    return series;
  }

  private void assertLoadedPoolHasItsFiguresAndNoOthers(ExecutorService pool) throws Exception {
    run(pool, 4);
    occupy(pool);
    pool.execute(NOTHING);

    assertThat(series())
        .isEqualTo(
            Map.of(
                "executor_completed_tasks_total", 4.0,
                "executor_active_threads", 1.0,
                "executor_queued_tasks", 1.0,
                "executor_queue_remaining_tasks", 4.0,
                "executor_pool_size_threads", 1.0,
                "executor_pool_core_threads", 1.0,
                "executor_pool_max_threads", 3.0,
                "millrace_sizing_limit_threads", 3.0,
                "millrace_settings_overrides", 0.0));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "watch bind",
        "bind watch",
        "boot watch bind",
        "watch boot bind",
        "boot bind watch",
        "bind boot watch",
        "watch bind bind"
      })
  void poolIsPublishedOnceAndWithoutAWarning(String steps) throws Exception {
    ThreadPoolExecutor pool = own(jdkPool());

    List<String> warnings =
        warningsOf(
            () -> {
              for (String step : steps.split(" ", -1)) {
                switch (step) {
                  case "watch" -> PoolRegistry.watch("orders", pool);
                  case "bind" -> bind(new MillraceMetrics());
                  default -> bindAsBootDoes(pool);
                }
              }
            });

    assertThat(warnings).isEmpty();
    assertLoadedPoolHasItsFiguresAndNoOthers(pool);
  }

  private void bindAsBootDoes(ExecutorService pool) {
    new ExecutorServiceMetrics(pool, "orders", Tags.empty()).bindTo(registry);
  }

  @Test
  void poolThatMicrometerPublishesLaterIsCountedOnce() throws Exception {
    bind(new MillraceMetrics());
    ThreadPoolExecutor pool = watched(jdkPool());

    bindAsBootDoes(pool);

    assertLoadedPoolHasItsFiguresAndNoOthers(pool);
  }

  @Test
  void probeChangesNoMeterEvenIfItThrows() throws Exception {
    AtomicReference<PoolObserver> observer = new AtomicReference<>();
    InvocationHandler broken =
        (proxy, method, arguments) -> {
          if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
          } else if (!method.getName().equals("reportTo")) {
            throw new IllegalStateException("a broken probe");
          }
          observer.set((PoolObserver) arguments[0]);
          return null;
        };
    Object probe =
        Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {PoolProbe.class}, broken);
    bind(new MillraceMetrics());
    ThreadPoolExecutor pool = own(jdkPool());
    PoolRegistry.watch("orders", pool, (PoolProbe) probe);
    observer.get().taskRan(1_000, 1, () -> "call");

    assertLoadedPoolHasItsFiguresAndNoOthers(pool);
  }

  @Test
  void bootsMetersStayWhenTheWatchEnds() {
    ThreadPoolExecutor pool = own(jdkPool());
    bindAsBootDoes(pool);
    List<Meter> boots = List.copyOf(metersOf("orders"));
    bind(new MillraceMetrics());

    PoolRegistry.watch("orders", pool).close();

    assertThat(metersOf("orders")).containsExactlyInAnyOrderElementsOf(boots);
  }

  @Test
  @SuppressWarnings("ErroneousThreadPoolConstructorChecker") // That mistake is the subject.
  void limitBehindAnUnboundedQueueIsTheCoreSize() {
    bind(new MillraceMetrics());
    watched(new ThreadPoolExecutor(8, 99, 60, SECONDS, new LinkedBlockingQueue<>()));

    assertThat(series())
        .containsEntry("millrace_sizing_limit_threads", 8.0)
        .doesNotContainKey("executor_queue_remaining_tasks");
  }

  @Test
  void forkJoinPoolHasNoCountAndNoBounds() {
    bind(new MillraceMetrics());
    watched(new ForkJoinPool(2));

    assertThat(series())
        .containsOnlyKeys(
            "executor_active_threads",
            "executor_queued_tasks",
            "executor_pool_size_threads",
            "millrace_sizing_limit_threads",
            "millrace_settings_overrides");
  }

  @Test
  void schedulersTimerAgesOnceItIsDue() throws Exception {
    bind(new MillraceMetrics());
    ScheduledThreadPoolExecutor scheduler = watched(new ScheduledThreadPoolExecutor(1));
    occupy(scheduler);

    scheduler.schedule(NOTHING, 1, HOURS);
    assertThat(series())
        .containsEntry("millrace_queued_age_seconds", 0.0)
        .doesNotContainKey("executor_pool_max_threads");

    scheduler.execute(NOTHING);
    eventually(() -> assertThat(orders("millrace_queued_age_seconds")).isPositive());
  }

  @Test
  void figureWhoseGetterThrowsHasNoSeries() {
    bind(new MillraceMetrics());
    watched(
        new ThreadPoolExecutor(1, 3, 60, SECONDS, new ArrayBlockingQueue<>(5)) {
          @Override
          public long getCompletedTaskCount() {
            throw new UnsupportedOperationException();
          }
        });

    assertThat(series())
        .containsKey("executor_active_threads")
        .doesNotContainKey("executor_completed_tasks_total");
  }

  @Test
  void scopeChoosesAmongPresentAndFuturePools() {
    PoolRegistry.watch("our-present", own(jdkPool()));
    PoolRegistry.watch("their-present", own(jdkPool()));

    bind(new MillraceMetrics(pool -> pool.name().startsWith("our-")));
    PoolRegistry.watch("our-future", own(jdkPool()));
    PoolRegistry.watch("their-future", own(jdkPool()));

    assertThat(registry.scrape()).contains("our-present", "our-future").doesNotContain("their-");
  }

  @Test
  void binderOfOnePoolTakesAWatchedOne() throws Exception {
    ThreadPoolExecutor pool = own(jdkPool());
    WatchedPool watched = PoolRegistry.watch("other", pool);

    MillraceMetrics binder = bind(new MillraceMetrics(watched, "orders", Tags.empty()));

    assertLoadedPoolHasItsFiguresAndNoOthers(pool);
    binder.close();
    assertThat(registry.getMeters()).isEmpty();
  }

  @Test
  void metersLeaveAtTheScrapeAfterTermination() {
    bind(new MillraceMetrics());
    ThreadPoolExecutor pool = watched(jdkPool());
    assertThat(series()).isNotEmpty();

    pool.shutdown();
    registry.scrape();

    assertThat(metersOf("orders")).isEmpty();
  }

  @Test
  void abandonedPoolIsCollectedAndItsMetersLeave() {
    bind(new MillraceMetrics());
    ThreadPoolExecutor pool = jdkPool();
    bind(new MillraceMetrics(PoolRegistry.watch("orders", pool)));
    assertThat(orders("executor_queued_tasks")).isEqualTo(pool.getQueue().size());

    pool = null;

    collectUntilOrdersHasNoMeters();
  }

  @Test
  void ownPoolOfTheSameNameBringsItsMetersAndTakesThemAway() throws Exception {
    bind(new MillraceMetrics());
    ThreadPoolExecutor pool = watched(jdkPool());
    Map<String, Double> alone = series();
    run(pool, 2);

    MillraceExecutor own = pool("orders", 2);
    run(own, 3);
    assertThat(orders("executor_pool_max_threads")).isEqualTo(5);
    eventually(() -> assertThat(outcome("succeeded")).isEqualTo(3));
    own.close();

    eventually(() -> assertThat(orders("executor_completed_tasks_total")).isEqualTo(5));
    assertThat(series().keySet()).isEqualTo(alone.keySet());
  }
}
