package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.ApplicationContext;

/** The file that {@code millrace.settings.file} names. */
class SettingsFileTest extends BootTest {
  private ConfigMap map;

  @BeforeEach
  void mount(@TempDir Path folder) {
    map = new ConfigMap(folder, "pools.yaml");
  }

  private static void awaitOrders(ApplicationContext app, String key, String value)
      throws InterruptedException {
    await(() -> value.equals(settings(app, "orders").get(key)));
  }

  @Test
  void itsPoolsAndLanesBecomeBeansAndItsKeysOverrideTheEnvironments() throws Exception {
    map.publish(
        """
        millrace:
          defaults: {keep-alive: 11s, queue-capacity: 5}
          pools:
            orders: {max-threads: 6, daemon: true, alarms.queue-full.threshold: 50%}
            io/eu.disk:
            order-sync: {threads: 1}
          lanes:
            orders.partner-api.max-rate: 0.5
        """);

    var app =
        app(
                map.property(),
                "millrace.pools.orders.threads=2",
                "millrace.pools.orders.queue-capacity=9",
                "millrace.pools.mail.threads=1")
            .variable("MILLRACE_POOLS_ORDERSYNC_RUNTIMEOUT", "3s")
            .variable("MILLRACE_LANES_ORDERS_PARTNER_API_MAX_CONCURRENCY", "4")
            .start();

    assertThat(settings(app, "orders"))
        .containsEntry("core-threads", "2")
        .containsEntry("max-threads", "6")
        .containsEntry("queue-capacity", "9")
        .containsEntry("daemon", "true")
        .containsEntry("alarms.queue-full.threshold", "50%")
        .containsEntry("lanes.partner-api.max-rate", "0.5")
        .containsEntry("lanes.partner-api.max-concurrency", "4");
    assertThat(settings(app, "io/eu.disk")).containsEntry("queue-capacity", "5");
    assertThat(settings(app, "mail")).containsEntry("keep-alive", "11s");
    assertThat(settings(app, "order-sync")).containsEntry("run-timeout", "3s");
    assertThat(app.getBean(Jobs.class).callOnOrders(Where.AM_I).get()).startsWith("orders-1");
    assertThat(app.containsBean("millrace.lanes.orders.partner-api")).isTrue();
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void swapReachesOnlyThisContextAndAKeyThatLeavesGoesBackToTheEnvironments() throws Exception {
    map.publish("millrace.pools.orders: {threads: 2, queue-capacity: 5}");
    LiveProperties live = new LiveProperties("millrace.pools.orders.queue-capacity=9");
    var app = live.addTo(app(map.property())).start();
    var other = app("millrace.pools.orders.threads=1").start();

    live.set("millrace.pools.orders.queue-capacity=8", "millrace.pools.orders.keep-alive=1s");
    awaitOrders(app, "keep-alive", "1s");
    assertThat(settings(app, "orders")).containsEntry("queue-capacity", "5");

    map.publish("millrace.pools.orders: {threads: 3}");
    awaitOrders(app, "max-threads", "3");
    assertThat(settings(app, "orders")).containsEntry("queue-capacity", "8");
    assertThat(settings(other, "orders")).containsEntry("max-threads", "1");
  }

  @Test
  void fileThatDoesNotFitWaitsForTheEnvironmentAndDoesNotHoldItUp() throws Exception {
    map.publish("millrace.pools.orders.max-threads: 8");
    String core = "millrace.pools.orders.core-threads=";
    LiveProperties live = new LiveProperties(core + 6);
    var app = live.addTo(app(map.property())).start();

    map.publish("millrace.pools.orders.max-threads: 4");
    await(() -> !logged(Level.ERROR).isEmpty());
    live.set(core + 5);
    awaitOrders(app, "core-threads", "5");
    assertThat(settings(app, "orders")).containsEntry("max-threads", "8");

    live.set(core + 3);
    awaitOrders(app, "max-threads", "4");
    assertThat(logged(Level.ERROR)).singleElement().asString().contains("max-threads=4");
  }

  @Test
  void optionalFileMayComeLaterAlsoWhileTheEnvironmentIsRefused() throws Exception {
    LiveProperties live = new LiveProperties("millrace.pools.orders.threads=1");
    var app = live.addTo(app("millrace.settings.file=optional:" + map.file().toUri())).start();
    assertThat(logged(Level.WARN)).isEmpty();
    live.set("millrace.pools.orders.threads=many");
    await(() -> !logged(Level.ERROR).isEmpty());

    map.publish("millrace.pools.orders.queue-capacity: 3");

    awaitOrders(app, "queue-capacity", "3");
    assertThat(settings(app, "orders")).containsEntry("max-threads", "1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                                   | It is empty
          millrace: [                          | YAML
          millrace.pools.orders.max-treads: 4  | millrace.pools.orders.max-threads
          millrace.console.enabled: true       | millrace.console.enabled
          millrace.pools.taskScheduler.growth: queue-first | a scheduler
          """)
  void badFileStopsTheStartAndIsNamedEvenIfOptional(String content, String hint)
      throws IOException {
    map.publish(content);

    assertThat(refusalOf(app("millrace.settings.file=optional:" + map.file())))
        .contains(map.file().toString(), hint);
  }

  @Test
  void missingFileStopsTheStart() {
    assertThat(refusalOf(app(map.property()))).isEqualTo(map.file() + ": It does not exist.");
    assertThat(refusalOf(app("millrace.settings.file=classpath:absent.yaml")))
        .contains("millrace.settings.file is not a path");
  }
}
