package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.millrace.MillraceExecutor;
import dev.millrace.stats.KindStats;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementContextAutoConfiguration;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

/** With four threads, of which a route may hold three. */
class RoutesTest extends BootTest {
  private ConfigurableApplicationContext app;
  private Http http;
  private Shop shop;

  @RestController
  static class Shop implements WebMvcConfigurer {
    final Gate database = new Gate();
    final AtomicInteger intercepted = new AtomicInteger();
    final CompletableFuture<String> quote = new CompletableFuture<>();

    /** Only order 0 needs no database. */
    @GetMapping("/orders/{id}")
    String order(@PathVariable int id) throws InterruptedException {
      return id == 0 ? "cached" : database.call();
    }

    @Bean
    RouterFunction<ServerResponse> stock() {
      return RouterFunctions.route()
          .GET(
              "/stock/{id}",
              request ->
                  ServerResponse.ok().body(order(Integer.parseInt(request.pathVariable("id")))))
          .build();
    }

    @GetMapping("/forward")
    void forward(HttpServletRequest request, HttpServletResponse response) throws Exception {
      request.getRequestDispatcher("/orders/0").forward(request, response);
    }

    @GetMapping("/quote")
    CompletableFuture<String> quote() {
      return quote;
    }

    @GetMapping("/later")
    Callable<String> later() {
      return () -> "later";
    }

    @GetMapping("/broken")
    void broken() {
      throw new IllegalStateException("as the test asks");
    }

    @RequestMapping("/any")
    void any() {}

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
      registry.addInterceptor(
          new HandlerInterceptor() {
            @Override
            public boolean preHandle(
                HttpServletRequest request, HttpServletResponse response, Object handler) {
              intercepted.incrementAndGet();
              return true;
            }
          });
    }
  }

  private App isolating(String... properties) {
    return app("millrace.tomcat.isolate-routes=true", "server.tomcat.threads.max=4")
        .set("server.shutdown=immediate")
        .set(properties);
  }

  private void start(String... properties) {
    app = isolating(properties).web().with(Shop.class).start();
    http = Http.of(app);
    shop = app.getBean(Shop.class);
  }

  private MillraceExecutor tomcat() {
    return (MillraceExecutor) pool(app, "tomcat");
  }

  private List<CompletableFuture<HttpResponse<String>>> send(int count, String path) {
    return IntStream.rangeClosed(1, count)
        .mapToObj(id -> http.send(http.to(path.formatted(id))))
        .toList();
  }

  /** Else the task could serve the connection's next request too, and count for that one's kind. */
  private HttpResponse<String> inOwnTask(HttpRequest.Builder request, int hung) throws Exception {
    HttpResponse<String> response = http.send(request).get();
    await(() -> tomcat().getActiveCount() == hung);
    return response;
  }

  private List<CompletableFuture<HttpResponse<String>>> hang(String prefix) throws Exception {
    assertThat(inOwnTask(http.to("/where"), 0).statusCode()).isEqualTo(200);
    assertThat(http.get(prefix + "/0").body()).isEqualTo("cached");
    var hung = send(3, prefix + "/%d");
    shop.database.awaitArrivals(3);
    return hung;
  }

  @ParameterizedTest
  @ValueSource(strings = {"/orders", "/stock"})
  void routeThatHangsHasItsExcessRefusedAndTheOthersAreServed(String prefix) throws Exception {
    start();
    var hung = hang(prefix);
    int intercepted = shop.intercepted.get();

    for (var excess : send(10, prefix + "/1%d")) {
      assertThat(excess.get().statusCode()).isEqualTo(503);
      assertThat(excess.get().headers().firstValue("Retry-After")).contains("1");
      assertThat(excess.get().body()).isEmpty();
    }

    assertThat(shop.intercepted).hasValue(intercepted);
    assertThat(http.get("/where").statusCode()).isEqualTo(200);
    String route = "GET " + prefix + "/{id}";
    await(() -> tomcat().stats().rejected() == 10 && kinds().get(route).running() == 3);
    var refusals =
        app.getBean(MeterRegistry.class)
            .get("http.server.requests")
            .tags("uri", prefix + "/{id}", "status", "503");
    assertThat(refusals.timer().count()).isEqualTo(10);
    assertThat(logged(Level.WARN)).singleElement().asString().contains(route, "3 of Tomcat's 4");

    shop.database.open();
    assertThat(hung).allSatisfy(it -> assertThat(it.get().body()).isEqualTo("passed"));
    assertThat(http.get(prefix + "/1").body()).isEqualTo("passed");
  }

  @Test
  void forwardsErrorPagesAsyncResultsAndProbesPassBesideAHungRoute() throws Exception {
    start();
    List<CompletableFuture<HttpResponse<String>>> quotes = new ArrayList<>();
    while (quotes.size() < 8) {
      quotes.addAll(send(1, "/quote"));
      await(() -> shop.intercepted.get() == quotes.size() && tomcat().getActiveCount() == 0);
    }
    hang("/orders");
    assertThat(http.get("/orders/4").statusCode()).isEqualTo(503);

    shop.quote.complete("12");

    assertThat(quotes).allSatisfy(it -> assertThat(it.get().body()).isEqualTo("12"));
    // More often than there are threads, so a place that was not given back would show.
    for (int i = 0; i < 5; i++) {
      assertThat(inOwnTask(http.to("/forward"), 3).body()).isEqualTo("cached");
      assertThat(http.get("/later").body()).isEqualTo("later");
      assertThat(inOwnTask(http.to("/broken"), 3).body()).contains("Internal Server Error");
      assertThat(http.get("/actuator/health").body()).contains("UP");
    }
    assertThat(kinds()).containsKeys("GET /forward", "GET /broken").doesNotContainKey("GET /error");
    shop.database.open();
  }

  @Test
  void actuatorRequestsAreNeverHeldBack() throws Exception {
    Gate check = new Gate();
    app =
        isolating("server.tomcat.threads.max=2", "management.endpoints.web.exposure.include=slow")
            .web()
            .bean("slow", SlowEndpoint.class, new SlowEndpoint(check))
            .start();
    http = Http.of(app);

    var probes = send(2, "/actuator/slow");
    check.awaitArrivals(2);
    check.open();

    assertThat(probes).allSatisfy(it -> assertThat(it.get().body()).isEqualTo("passed"));
  }

  @Endpoint(id = "slow")
  public record SlowEndpoint(Gate check) {
    @ReadOperation
    public String read() throws InterruptedException {
      return check.call();
    }
  }

  @Test
  void shareGrowsWithThePoolAndClientsNameNoKind() throws Exception {
    start();
    for (String method : List.of("PUT", "FETCH", "PURGE")) {
      var request = http.to("/any").method(method, BodyPublishers.noBody());
      assertThat(inOwnTask(request, 0).statusCode()).isEqualTo(200);
    }
    assertThat(inOwnTask(http.to("/no/such/page"), 0).statusCode()).isEqualTo(404);
    hang("/orders");
    assertThat(http.get("/orders/4").statusCode()).isEqualTo(503);

    tomcat().setMaximumPoolSize(20);

    var more = send(15, "/orders/%d");
    shop.database.awaitArrivals(15);
    shop.database.open();
    assertThat(more).allSatisfy(it -> assertThat(it.get().body()).isEqualTo("passed"));
    assertThat(kinds().keySet().stream().filter(name -> name.matches("[A-Z]+ .*")))
        .containsExactlyInAnyOrder(
            "PUT /any",
            "OTHER /any",
            "GET ResourceHttpRequestHandler",
            "GET /where",
            "GET /orders/{id}");
  }

  @Test
  void withoutTheOptionARouteMayTakeEveryThread() throws Exception {
    start("millrace.tomcat.isolate-routes=false");

    var all = send(4, "/orders/%d");
    shop.database.awaitArrivals(4);
    shop.database.open();

    assertThat(all).allSatisfy(it -> assertThat(it.get().body()).isEqualTo("passed"));
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "millrace.tomcat.enabled=false, has no effect: millrace.tomcat.enabled is false",
    "millrace.pools.tomcat.growth=queue-first, may never reach",
    "millrace.pools.tomcat.auto-size=true, may never reach"
  })
  void settingThatDefeatsItIsNamedAtStartUp(String setting, String reason) {
    start(setting, "server.tomcat.threads.min-spare=1");

    assertWarned(reason);
    assertThat(http.get("/orders/0").body()).isEqualTo("cached");
  }

  @Test
  void applicationWithoutAServerIsTold() {
    isolating().start();

    assertWarned("has no effect: requests do not run on the starter's pool");
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void applicationOnVirtualThreadsIsTold() {
    start("spring.threads.virtual.enabled=true");

    assertWarned("without virtual threads");
  }

  @Test
  void applicationWithoutMvcIsTold() {
    String prefix =
        TomcatTest.BOOT_3
            ? "org.springframework.boot.autoconfigure.web.servlet."
            : "org.springframework.boot.webmvc.autoconfigure.";
    String mvc =
        String.join(
            ",",
            prefix + "DispatcherServletAutoConfiguration",
            prefix + "error.ErrorMvcAutoConfiguration",
            ManagementContextAutoConfiguration.class.getName());

    isolating("spring.autoconfigure.exclude=" + mvc).web().start();

    assertWarned("there is no DispatcherServlet");
  }

  private void assertWarned(String reason) {
    assertThat(logged(Level.WARN))
        .filteredOn(line -> line.startsWith("millrace.tomcat.isolate-routes"))
        .singleElement()
        .asString()
        .contains(reason);
  }

  private Map<String, KindStats> kinds() {
    return tomcat().kinds().stream().collect(Collectors.toMap(KindStats::name, kind -> kind));
  }
}
