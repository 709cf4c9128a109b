package dev.millrace.examples.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.monitor.Console;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.SpringApplication;

@Timeout(120)
class ServiceTest {
  @Test
  void billsOnItsPoolAndShowsAllPoolsInTheEndpointAndTheConsole() throws IOException {
    try (var shop = SpringApplication.run(Service.class)) {
      URI base =
          URI.create("http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port"));
      URI console = shop.getBean(Console.class).uri();
      String[] pools = {"\"orders\"", "\"mail\"", "\"tomcat\"", "\"taskScheduler\""};

      assertThat(get(base.resolve("/orders/42"))).contains("42", "\"billedOn\":\"orders-");
      assertThat(get(base.resolve("/actuator/millrace"))).contains(pools);
      assertThat(get(console.resolve("/api/pools"))).contains(pools);
    }
  }

  private static String get(URI uri) throws IOException {
    try (InputStream body = uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
      return new String(body.readAllBytes(), UTF_8);
    }
  }
}
