package dev.millrace.interop.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpResponse.BodySubscribers;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The client's selector thread hands every step of an exchange to {@code execute}, so one that is
 * lost, or left waiting, hangs the exchange.
 */
class HttpClientTest extends ClientContract {
  private HttpServer echo;

  @BeforeEach
  void startServer() throws IOException {
    echo = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 100);
    echo.setExecutor(own(door.ample()));
    echo.createContext(
        "/",
        exchange -> {
          try (exchange) {
            byte[] body = exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
          }
        });
    echo.start();
  }

  @AfterEach
  void stopServer() {
    echo.stop(0);
  }

  /** Before Java 21 a client cannot be closed: its thread ends once it has been collected. */
  @AfterAll
  static void releaseClients() {
    System.gc();
  }

  @Test
  void concurrentExchangesEachGetTheirOwnAnswerOnThePool() {
    HttpClient client = clientOn(own(door.ample()));
    Queue<Thread> handlers = new ConcurrentLinkedQueue<>();

    var exchanges =
        IntStream.range(0, 20)
            .mapToObj(
                i ->
                    client.sendAsync(
                        post("message " + i),
                        head -> {
                          handlers.add(Thread.currentThread());
                          return BodySubscribers.ofString(UTF_8);
                        }))
            .toList();

    assertThat(exchanges)
        .map(exchange -> exchange.join().body())
        .isEqualTo(IntStream.range(0, 20).mapToObj(i -> "message " + i).toList());
    assertThat(handlers).hasSize(20).allMatch(this::isWorker);
  }

  @Test
  void largeBodyStreamsThroughASingleThread() throws Exception {
    HttpClient client = clientOn(own(door.fixed(1, 100)));
    String body =
        IntStream.range(0, 100_000).mapToObj(String::valueOf).collect(Collectors.joining(" "));

    assertThat(client.send(post(body), BodyHandlers.ofString()).body()).isEqualTo(body);
  }

  private static HttpClient clientOn(Executor pool) {
    return HttpClient.newBuilder()
        .executor(pool)
        .proxy(HttpClient.Builder.NO_PROXY)
        .version(HttpClient.Version.HTTP_1_1)
        .build();
  }

  private HttpRequest post(String body) {
    InetSocketAddress address = echo.getAddress();
    URI uri = URI.create("http://" + address.getHostString() + ":" + address.getPort() + "/");
    return HttpRequest.newBuilder(uri).POST(BodyPublishers.ofString(body)).build();
  }
}
