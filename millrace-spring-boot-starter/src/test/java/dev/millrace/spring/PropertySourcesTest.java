package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.millrace.MillraceExecutor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** How settings get from Spring's environment to the pools, and how bad ones do not. */
class PropertySourcesTest extends BootTest {
  @TempDir Path folder;

  private App withYaml(String yaml) throws IOException {
    Path file = Files.writeString(folder.resolve("application.yml"), yaml);
    return app("spring.config.location=" + file.toUri());
  }

  @Test
  void eachKeyComesFromTheSourceOfHighestPrecedence() throws IOException {
    var app =
        withYaml(
                """
                millrace:
                  console:
                  defaults:
                    keep-alive: 11s
                    when-full: CALLER_RUNS
                  pools:
                    bare:
                    orders:
                      core-threads: ${absent}
                      max-threads: 4
                      queueCapacity: ${shop.capacity}
                      run-timeout: ${absent:PT3S}
                      growth: threads-first
                      alarms.queue-full.threshold: 50%
                shop.capacity: 77
                ---
                spring.config.activate.on-profile: busy
                millrace.pools.orders:
                  core_threads: 3
                  max-threads: 5
                """)
            .variable("MILLRACE_POOLS_ORDERS_MAXTHREADS", "6")
            .variable("MILLRACE_POOLS_ORDERS_GROWTH", "threads-first")
            .set("spring.profiles.active=busy", "millrace.pools.orders.growth=queue-first")
            .start();

    assertThat(settings(app, "orders"))
        .containsEntry("core-threads", "3")
        .containsEntry("max-threads", "6")
        .containsEntry("queue-capacity", "77")
        .containsEntry("run-timeout", "3s")
        .containsEntry("growth", "queue-first")
        .containsEntry("keep-alive", "11s")
        .containsEntry("when-full", "caller-runs")
        .containsEntry("alarms.queue-full.threshold", "50%");
    assertThat(settings(app, "bare")).containsEntry("keep-alive", "11s");
    assertThat(settings(app, "applicationTaskExecutor")).containsEntry("keep-alive", "1m");
  }

  @Test
  void variablesReachPoolsWhoseNamesTheyCannotSpell() throws IOException {
    var app =
        withYaml(
                """
                millrace.pools:
                  order-sync.threads: 1
                  mailOut.threads: 1
                  app.core.threads: 1
                  "[io/订单]": {threads: 1}
                """)
            .variable("MILLRACE_POOLS_ORDER_SYNC_MAX_THREADS", "2")
            .variable("MILLRACE_POOLS_MAILOUT_ALARMS_STUCK_TASK_QUIET_PERIOD", "3s")
            .variable("MILLRACE_POOLS_APPLICATIONTASKEXECUTOR_QUEUECAPACITY", "4")
            .variable("MILLRACE_POOLS_FRESH_THREADS", "5")
            .variable("MILLRACE_DEFAULTS_KEEP_ALIVE", "6s")
            .variable("MILLRACE_SCHEDULING_ENABLED", "false")
            .variable("MILLRACE_HOME", "not ours")
            .start();

    assertThat(poolNames(app))
        .containsExactlyInAnyOrder(
            "order-sync", "mailOut", "app.core", "io/订单", "fresh", "applicationTaskExecutor");
    assertThat(settings(app, "order-sync")).containsEntry("max-threads", "2");
    assertThat(settings(app, "mailOut")).containsEntry("alarms.stuck-task.quiet-period", "3s");
    assertThat(settings(app, "applicationTaskExecutor")).containsEntry("queue-capacity", "4");
    assertThat(settings(app, "fresh"))
        .containsEntry("max-threads", "5")
        .containsEntry("keep-alive", "6s");
  }

  static class CamelCaseBeans {
    @Bean
    Executor mailExecutor() {
      return new ThreadPoolTaskExecutor();
    }

    @Bean
    TaskScheduler nightJobs() {
      return new ThreadPoolTaskScheduler();
    }

    @Bean
    Executor twinPool() {
      return new ThreadPoolTaskExecutor();
    }

    @Bean("twin-pool")
    Executor otherTwin() {
      return new ThreadPoolTaskExecutor();
    }

    @Bean
    MillraceExecutor orderSync() {
      return MillraceExecutor.builder("order-sync").build();
    }
  }

  @Test
  void keyReachesABeanInAnySpellingAndPrefersItsOwn() throws IOException {
    Path file = Files.writeString(folder.resolve("pools.yaml"), "millrace.pools.night-jobs: {}");
    var app =
        withYaml(
                """
                millrace.pools:
                  mail-executor.run-timeout: 5s
                  twin-pool:
                  order-sync.threads: 3
                """)
            .set("millrace.settings.file=" + file)
            .with(CamelCaseBeans.class)
            .start();

    assertThat(poolNames(app))
        .containsExactlyInAnyOrder("mailExecutor", "nightJobs", "twin-pool", "order-sync");
    assertThat(settings(app, "mailExecutor")).containsEntry("run-timeout", "5s");
    assertThat(app.getBean("orderSync", MillraceExecutor.class).getMaximumPoolSize()).isEqualTo(3);
  }

  @Test
  @DisabledIfSystemProperty(
      named = "boot.version",
      matches = "3.*",
      disabledReason = "Boot 3's YAML loader drops an empty map.")
  void emptyBracesNameAPool() throws IOException {
    assertThat(poolNames(withYaml("millrace.pools.bare: {}").start())).contains("bare");
  }

  @Test
  void lanesFollowPrecedenceAndRelaxedSpelling() throws IOException {
    var app =
        withYaml(
                """
                millrace:
                  pools:
                    eu.order-sync.maxQueueDelay: 1s
                  lanes:
                    eu.orderSync:
                      partner-api: {maxConcurrency: 1, max_rate: 2, max-queue-delay: 3s}
                      "[GET /a]": {queue-capacity: "${absent:4}"}
                      empty:
                """)
            .variable("MILLRACE_LANES_EU_ORDER_SYNC_PARTNER_API_MAX_QUEUE_DELAY", "5s")
            .variable("MILLRACE_LANES_EU_ORDERSYNC_PARTNERAPI_MAXRATE", "6")
            .variable("MILLRACE_LANES_EU_ORDERSYNC_FRESH_MAXRATE", "7")
            .variable("MILLRACE_DEFAULTS_MAX_QUEUE_DELAY", "8s")
            .set("millrace.lanes.eu.order-sync.partnerApi.max-rate=none")
            .start();

    assertThat(pool(app, "eu.order-sync").settings().lanes())
        .containsExactly("GET /a", "fresh", "partner-api");
    assertThat(settings(app, "eu.order-sync"))
        .containsEntry("max-queue-delay", "1s")
        .containsEntry("lanes.partner-api.max-concurrency", "1")
        .containsEntry("lanes.partner-api.max-rate", "none")
        .containsEntry("lanes.partner-api.max-queue-delay", "5s")
        .containsEntry("lanes.GET /a.queue-capacity", "4")
        .containsEntry("lanes.fresh.max-rate", "7");
    assertThat(app.containsBean("millrace.lanes.eu.order-sync.partner-api")).isTrue();
  }

  @Test
  void threadsAndTheTwoSizesOverrideEachOtherByPrecedence() throws IOException {
    var app =
        withYaml("millrace.pools: {a.threads: 2, b: {core-threads: 1, max-threads: 3}}")
            .set("millrace.pools.a.max-threads=9", "millrace.pools.b.threads=5")
            .start();

    assertThat(settings(app, "a"))
        .containsEntry("core-threads", "2")
        .containsEntry("max-threads", "9");
    assertThat(settings(app, "b"))
        .containsEntry("core-threads", "5")
        .containsEntry("max-threads", "5");
  }

  @Test
  void startersOwnPoolsAreRetunedUnderTheirNames() {
    var app =
        app(
                "spring.task.execution.pool.queue-capacity=12",
                "millrace.defaults.daemon=true",
                "millrace.pools.application-task-executor.core-threads=300",
                "millrace.pools.taskScheduler.max-threads=4")
            .start();

    var executor = app.getBean(ThreadPoolTaskExecutor.class);
    assertThat(executor.getCorePoolSize()).isEqualTo(300);
    assertThat(executor.getQueueCapacity()).isEqualTo(12);
    assertThat(settings(app, "taskScheduler")).containsEntry("max-threads", "4");
    assertThat(poolNames(app)).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({
    "millrace.pools.orders.max-thraeds, 4, millrace.pools.orders.max-threads",
    "millrace.pools.orders.max-threads, many, many",
    "millrace.pools.orders.keep-alive, 30, 30",
    "millrace.pools.orders.threads, ${absent}, absent",
    "millrace.pools.orders.core-threads, 300, max-threads (256)",
    "millrace.pools.taskScheduler.growth, queue-first, a scheduler",
    "millrace.pools.applicationTaskExecutor.max-threads, 2, core-threads: 8",
    "millrace.defaults.keep-alife, 1s, millrace.defaults.keep-alive",
    "millrace.pool.orders.threads, 4, pools",
    "millrace.async.enable, false, not a key",
    "millrace.tomcat.enabled, flase, flase",
    "millrace.jmx, false, not a key",
  })
  void badSettingStopsTheStartAndIsNamed(String key, String value, String hint) {
    assertThat(refusalOf(app(key + "=" + value))).contains(key, hint);
  }

  @ParameterizedTest
  @CsvSource({
    "MILLRACE_POOLS_ORDERS_MAXTHREDS",
    "MILLRACE_POOL_ORDERS_THREADS",
    "MILLRACE_ASYNC_ENABLE"
  })
  void mistypedVariableStopsTheStartAndIsNamed(String variable) {
    assertThat(refusalOf(app().variable(variable, "1"))).contains(variable);
  }

  @Test
  void settingThatDoesNotFitBootsStopsTheStartAndIsNamed() {
    String misfit = "millrace.pools.applicationTaskExecutor.max-threads=4";

    assertThat(refusalOf(app(misfit))).contains("core-threads: 8", misfit);
  }

  @Test
  void reportOfABadSettingHasItsFileAndLine() throws IOException {
    refusalOf(withYaml("millrace:\n  pools:\n    orders:\n      when-full: panic\n"));

    assertThat(String.join("\n", logged(Level.ERROR)))
        .contains("APPLICATION FAILED TO START", "millrace.pools.orders.when-full", "panic")
        .containsPattern("application.yml.* 4:18");
  }
}
