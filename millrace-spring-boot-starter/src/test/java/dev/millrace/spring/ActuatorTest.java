package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.spi.CurrentTask;
import dev.millrace.spring.App.On;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.context.ApplicationContext;

class ActuatorTest extends BootTest {
  private static final String ORDERS = "/actuator/millrace/orders";

  private App exposed() {
    return app(
            "millrace.pools.orders.threads=2",
            "management.endpoints.web.exposure.include=millrace,prometheus")
        .web();
  }

  private static HttpResponse<String> retune(Http http, String path, String settings) {
    return http.post(path, "{\"settings\": \"" + settings + "\"}");
  }

  @Test
  void endpointShowsPoolsWithTheirAdviceAndIsReadOnly() throws Exception {
    var app = exposed().start();
    Http http = Http.of(app);
    app.getBean(Jobs.class).callOnOrders(() -> "ran").get();
    await(() -> pool(app, "orders").stats().succeeded() == 1);

    assertThat(http.json("/actuator/millrace").get("pools").findValuesAsText("name"))
        .containsExactlyInAnyOrder("tomcat", "applicationTaskExecutor", "taskScheduler", "orders");
    JsonNode orders = http.json(ORDERS);
    assertThat(orders.at("/stats/succeeded").asInt()).isOne();
    assertThat(orders.at("/settings/max-threads").asText()).isEqualTo("2");
    assertThat(orders.at("/sizing/recommendedThreads").asInt()).isPositive();
    assertThat(orders.at("/sizing/explanation").asText()).isNotBlank();
    assertThat(http.get("/actuator/millrace/absent").statusCode()).isEqualTo(404);

    assertThat(retune(http, ORDERS, "threads=5").statusCode()).isEqualTo(405);
    assertThat(settings(app, "orders")).containsEntry("max-threads", "2");

    assertThat(http.get("/actuator/prometheus").body())
        .contains("executor_completed_tasks_total{name=\"orders\"} 1")
        .contains("executor_pool_max_threads{name=\"tomcat\"} 200")
        .contains("executor_pool_core_threads{name=\"applicationTaskExecutor\"} 8")
        .contains("millrace_sizing_limit_threads{name=\"applicationTaskExecutor\"}");
  }

  @Test
  void endpointRetunesWhenAllowedAlsoFromAManagementPort() throws Exception {
    var app =
        exposed()
            .set(
                "management.endpoint.millrace.access=unrestricted",
                "management.server.address=127.0.0.1",
                "management.server.port=0")
            .start();
    Http http =
        new Http(app.getEnvironment().getRequiredProperty("local.management.port", int.class));
    assertThat(poolNames(app)).containsOnlyOnce("tomcat");

    assertThat(retune(http, ORDERS, "core-threads=6, max-threads=8").body())
        .contains("\"key\":\"max-threads\"", "\"from\":\"2\"", "\"to\":\"8\"", "the actuator");
    for (String bad : List.of("keep-alive=1s, max-threads=1", "max-thraeds=9", "9", "a=1,a=2")) {
      var response = retune(http, ORDERS, bad);
      assertThat(response.statusCode()).as(bad).isEqualTo(400);
      assertThat(response.body()).contains("max-threads");
    }
    assertThat(http.post(ORDERS, "{\"max-threads\": \"9\"}").statusCode()).isEqualTo(400);
    assertThat(settings(app, "orders"))
        .containsEntry("max-threads", "8")
        .containsEntry("keep-alive", "1m");

    retune(http, ORDERS, "core-threads=, max-threads=");
    assertThat(settings(app, "orders")).containsEntry("max-threads", "2");

    try (MillraceExecutor namesake = MillraceExecutor.builder("orders").build()) {
      assertThat(retune(http, ORDERS, "threads=3").statusCode()).isEqualTo(409);
      retune(http, "/actuator/millrace/" + namesake.id(), "threads=3");
      assertThat(namesake.getMaximumPoolSize()).isEqualTo(3);
    }
  }

  @Test
  @SuppressWarnings("try") // The scope acts by being open.
  void endpointShowsRunningTasksKindsLanesAndOverrides() throws Exception {
    var app = exposed().start();
    Http http = Http.of(app);
    MillraceExecutor orders = (MillraceExecutor) pool(app, "orders");
    Gate gate = new Gate();
    class Secretive implements Callable<String> {
      @Override
      public String call() throws Exception {
        return gate.call();
      }

      @Override
      public String toString() {
        return "sesame";
      }
    }
    var unused = orders.lane("partner").submit(new Secretive());
    gate.awaitArrivals(1);
    try (var unusedScope = CurrentTask.submitAs("Orders.bill", null)) {
      unused = orders.submit(gate);
    }
    gate.awaitArrivals(1);
    orders.retune("test", "keep-alive=7s");

    JsonNode all = http.json("/actuator/millrace");
    JsonNode one = http.json(ORDERS);
    gate.open();

    assertThat(one.get("running").findValuesAsText("task"))
        .containsExactlyInAnyOrder(Secretive.class.getName(), "Orders.bill");
    assertThat(one.at("/running/0/thread").asText()).startsWith("orders-");
    assertThat(Duration.parse(one.at("/running/0/age").asText()).isNegative()).isFalse();
    assertThat(one.at("/running/0/stack").toString()).contains("Gate.call");
    assertThat(one.get("kinds").findValuesAsText("kind")).contains("partner", "Orders.bill");
    assertThat(one.at("/kinds/0/running").asInt()).isOne();
    assertThat(one.at("/lanes/0/lane").asText()).isEqualTo("partner");
    assertThat(one.get("overrides")).hasToString("{\"keep-alive\":\"7s\"}");
    assertThat(all.findValuesAsText("task")).contains("Orders.bill");
    assertThat(all.toString()).doesNotContain("sesame", "\"stack\"");
    assertThat(all.has("alarms")).as("alarms without a monitor").isFalse();
    assertThat(all.get("sources")).hasToString("[{\"source\":\"Spring's environment\"}]");
  }

  @Test
  void endpointShowsWatchedPoolsWithoutAbsentFiguresAndResizesThem() throws Exception {
    var app = exposed().set("management.endpoint.millrace.access=unrestricted").start();
    Http http = Http.of(app);
    var fixed = new ThreadPoolExecutor(2, 2, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>());
    var forkJoin = new ForkJoinPool(3);
    try (var first = PoolRegistry.watch("fixed", fixed);
        var second = PoolRegistry.watch("forks", forkJoin)) {
      JsonNode watched = http.json("/actuator/millrace").get("watched");
      assertThat(watched.findValuesAsText("type")).containsExactly("thread-pool", "fork-join");
      assertThat(watched.at("/0/stats/completed").asText()).isEqualTo("0");
      assertThat(watched.at("/0/stats").has("queueCapacity")).isFalse();
      assertThat(watched.at("/1/stats").fieldNames())
          .toIterable()
          .containsExactlyInAnyOrder("threads", "activeThreads", "threadLimit", "queued");

      assertThat(retune(http, "/actuator/millrace/fixed", "threads=5").statusCode()).isEqualTo(200);
      assertThat(retune(http, "/actuator/millrace/fixed", "threads=6, run-timeout=1s").statusCode())
          .isEqualTo(400);
      assertThat(retune(http, "/actuator/millrace/" + second.id(), "threads=6").statusCode())
          .isEqualTo(400);

      assertThat(fixed.getCorePoolSize()).isEqualTo(5);
      assertThat(http.json("/actuator/millrace/" + first.id()).at("/overrides/max-threads").asInt())
          .isEqualTo(5);
    } finally {
      fixed.shutdown();
      forkJoin.shutdown();
    }
  }

  @Test
  void everyExecutorMeterOfPlainBootIsStillThereAndEachContextHasOnlyItsOwn() {
    var plain = app().on(On.PLAIN_BOOT).whole().start();
    var ours = app("millrace.pools.orders.threads=1").whole().start();
    app("millrace.pools.orders.threads=5", "millrace.pools.mail.threads=1").start();

    assertThat(executorMeters(plain)).isNotEmpty().isSubsetOf(executorMeters(ours));
    MeterRegistry registry = ours.getBean(MeterRegistry.class);
    assertThat(registry.get("executor.pool.max").tag("name", "orders").gauge().value()).isOne();
    assertThat(registry.find("executor.pool.max").tag("name", "mail").gauge()).isNull();
    assertThat(logged(Level.WARN)).isEmpty();
    assertThat(ours.getBeanNamesForType(MillraceEndpoint.class)).as("not exposed").isEmpty();
  }

  private static List<String> executorMeters(ApplicationContext app) {
    return app.getBean(MeterRegistry.class).getMeters().stream()
        .map(Meter::getId)
        .filter(id -> id.getName().startsWith("executor"))
        .map(id -> id + " " + id.getType() + " " + id.getBaseUnit())
        .toList();
  }
}
