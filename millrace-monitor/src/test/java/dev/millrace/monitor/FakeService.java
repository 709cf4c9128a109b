package dev.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.millrace.monitor.internal.support.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;

/** A webhook's receiver on loopback. It gives the answers that it was told to, and then 204. */
final class FakeService implements AutoCloseable {
  record Post(String target, Headers headers, JsonNode body) {}

  final List<Post> posts = new CopyOnWriteArrayList<>();

  private final Queue<HttpHandler> answers = new ConcurrentLinkedQueue<>();
  private final HttpServer server;

  /** The answer once those that were queued are used up. */
  volatile HttpHandler otherwise = exchange -> exchange.sendResponseHeaders(204, -1);

  FakeService() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::handle);
    server.start();
  }

  String url(String target) {
    return "http://localhost:" + server.getAddress().getPort() + target;
  }

  FakeService then(HttpHandler answer) {
    answers.add(answer);
    return this;
  }

  FakeService then(int status, String body) {
    return then(
        exchange -> {
          exchange.getResponseHeaders().set("Location", url("/elsewhere"));
          exchange.sendResponseHeaders(status, 0);
          exchange.getResponseBody().write(body.getBytes(UTF_8));
        });
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      JsonNode body = Json.MAPPER.readTree(exchange.getRequestBody());
      posts.add(new Post(exchange.getRequestURI().toString(), exchange.getRequestHeaders(), body));
      if ("close".equals(exchange.getRequestHeaders().getFirst("Connection"))) {
        exchange.getResponseHeaders().set("Connection", "close");
      }
      HttpHandler answer = answers.poll();
      (answer != null ? answer : otherwise).handle(exchange);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
