package dev.millrace.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import com.sun.net.httpserver.HttpServer;
import dev.millrace.monitor.AlarmNotice;
import dev.millrace.monitor.Console;
import dev.millrace.monitor.Monitor;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.event.EventListener;

class MonitoringTest extends BootTest {
  static class Pager {
    final CompletableFuture<AlarmNotice> first = new CompletableFuture<>();

    @EventListener
    void page(AlarmNotice notice) {
      first.complete(notice);
    }
  }

  @Test
  void bothAreOffUnlessAskedFor() {
    var app = app().start();

    assertThat(app.getBeanNamesForType(Monitor.class)).isEmpty();
    assertThat(app.getBeanNamesForType(Console.class)).isEmpty();
  }

  @Test
  void consoleServesThePoolsOnLoopbackBehindItsToken() {
    var app =
        app("millrace.console.enabled=true").variable("MILLRACE_CONSOLE_TOKEN", "sesame").start();
    var uri = app.getBean(Console.class).uri();
    Http http = new Http(uri.getPort());

    assertThat(uri).hasHost("127.0.0.1");
    assertThat(http.get("/api/pools").statusCode()).isEqualTo(401);
    assertThat(http.send(http.to("/api/pools").header("Authorization", "Bearer sesame")).join())
        .satisfies(response -> assertThat(response.body()).contains("applicationTaskExecutor"));
    assertThat(String.join("\n", logged(Level.INFO)))
        .contains(uri.toString())
        .doesNotContain("sesame");
  }

  @Test
  void alarmReachesEventListenersAndAWebhook() throws Exception {
    CompletableFuture<String> posted = new CompletableFuture<>();
    var receiver = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    receiver.createContext(
        "/hook",
        exchange -> {
          String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
          exchange.sendResponseHeaders(204, -1);
          posted.complete(exchange.getRequestHeaders().getFirst("Authorization") + " " + body);
        });
    receiver.start();
    String url = "http://127.0.0.1:" + receiver.getAddress().getPort() + "/hook";
    try (var app =
        app(
                "millrace.pools.orders=",
                "millrace.monitor.enabled=true",
                "millrace.monitor.instance=shop-1",
                "millrace.monitor.webhooks[0].url=" + url,
                "millrace.monitor.webhooks[0].authorization=Bearer sesame")
            .with(Pager.class)
            .start()) {

      pool(app, "orders").retune("test", Map.of("threads", "3"));

      assertThat(app.getBean(Pager.class).first.get().pool()).isEqualTo("orders");
      assertThat(posted.get()).startsWith("Bearer sesame").contains("shop-1", "orders");
      assertThat(app.getBeanNamesForType(Console.class)).isEmpty();
    } finally {
      receiver.stop(0);
    }
  }

  @Test
  void startUpRaisesNoAlarmAboutItsOwnSettings() throws Exception {
    var app =
        app(
                "millrace.monitor.enabled=true",
                "millrace.pools.orders.threads=1",
                "millrace.pools.applicationTaskExecutor.threads=1")
            .with(Pager.class)
            .start();

    pool(app, "taskScheduler").retune("test", Map.of("threads", "3"));

    app.getBean(Pager.class).first.get();
    app.close();
    assertThat(logged(Level.INFO))
        .filteredOn(line -> line.contains("raised the alarm"))
        .singleElement()
        .asString()
        .contains("taskScheduler");
  }

  @ParameterizedTest
  @CsvSource({
    "millrace.console.port, 70000",
    "millrace.console.token, open sesame",
    "millrace.console.token, ${sesame}",
    "millrace.console.tokn, sesame",
    "millrace.console.port, sesame",
    "millrace.monitor.webhooks[0], sesame",
    "millrace.monitor.webhooks[0].format, sesame",
    "millrace.pools.console.token, sesame",
    "millrace.monitor.webhooks[0].url, sesame",
    "millrace.monitor.webhooks[0].uri, sesame"
  })
  void badOptionIsNamedButNoSecretIsLogged(String key, String value) {
    String refusal = refusalOf(app("millrace.console.enabled=true", key + "=" + value));

    assertThat(refusal).contains(key);
    assertThat(logged(Level.INFO)).noneMatch(line -> line.contains("sesame"));
  }
}
