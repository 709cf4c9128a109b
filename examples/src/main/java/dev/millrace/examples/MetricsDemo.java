package dev.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.sun.net.httpserver.HttpServer;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.PoolRegistry;
import dev.millrace.Tuner;
import dev.millrace.micrometer.MillraceMetrics;
import dev.millrace.policy.Overload;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Serves Prometheus the meters of a healthy pool, an overloaded one, a stalled one, one with a sick
 * database and a full lane, and a watched JDK pool that has stalled. One has an override by hand,
 * and a source of settings is refused. Between them they fill every panel of the dashboard, and
 * meet the condition of every alert.
 */
public final class MetricsDemo {
  private static final Duration LIFETIME = Duration.ofMinutes(15);

  private MetricsDemo() {}

  /** Prints the address to scrape, which is on loopback, and runs for 15 minutes. */
  public static void main(String[] args) throws IOException, InterruptedException {
    // doc:start
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    MillraceMetrics metrics = new MillraceMetrics(); // every pool, present and future
    metrics.bindTo(registry);
    // doc:end

    HttpServer server = serve(registry);
    System.out.printf("Scrape http://127.0.0.1:%s/metrics%n", server.getAddress().getPort());
    try (metrics) {
      runPools();
    } finally {
      server.stop(0);
    }
  }

  private static HttpServer serve(PrometheusMeterRegistry registry) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/metrics",
        exchange -> {
          try (exchange) {
            byte[] body = registry.scrape().getBytes(UTF_8);
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
          }
        });
    server.start();
    return server;
  }

  // The pools count and report what becomes of each task, so the futures can be dropped.
  @SuppressWarnings("FutureReturnValueIgnored")
  private static void runPools() throws InterruptedException {
    CountDownLatch ledgerLock = new CountDownLatch(1);
    ThreadPoolExecutor reports =
        new ThreadPoolExecutor(1, 1, 0, MILLISECONDS, new ArrayBlockingQueue<>(2));
    PoolRegistry.watch("reports", reports);
    try (Tuner file = new Tuner("pools.yaml");
        MillraceExecutor orders = MillraceExecutor.builder("orders").build();
        MillraceExecutor mail =
            MillraceExecutor.builder("mail")
                .threads(2)
                .queueCapacity(100)
                .runTimeout(Duration.ofMillis(70))
                .whenFull(Overload.discard())
                .build();
        MillraceExecutor ledger = MillraceExecutor.builder("ledger").threads(1).build();
        MillraceExecutor shop =
            MillraceExecutor.builder("shop")
                .autoSize(1, 32)
                .queueCapacity(500)
                .lane("partner", lane -> lane.maxRate(20).queueCapacity(20))
                .whenFull(Overload.discard())
                .build();
        MillraceScheduler traffic = MillraceScheduler.builder("traffic").build()) {
      file.refuse("It is empty.");
      mail.retune("an operator", "queue-capacity=120");
      traffic.scheduleAtFixedRate(() -> orders.submit(() -> work(10)), 0, 10, MILLISECONDS);
      traffic.scheduleAtFixedRate(() -> mail.submit(() -> work(80)), 0, 10, MILLISECONDS);
      traffic.scheduleAtFixedRate(() -> visit(shop), 0, 20, MILLISECONDS);
      for (int i = 0; i < 3; i++) {
        ledger.submit(() -> ledgerLock.await(LIFETIME.toMillis(), MILLISECONDS));
        reports.submit(() -> ledgerLock.await(LIFETIME.toMillis(), MILLISECONDS));
      }
      try {
        Thread.sleep(LIFETIME.toMillis());
      } finally {
        ledgerLock.countDown();
        reports.shutdown();
      }
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // As above.
  private static void visit(MillraceExecutor shop) {
    shop.submit(new RenderPage());
    shop.submit(new QueryStock());
    shop.lane("partner").submit(() -> work(40));
  }

  private record RenderPage() implements Callable<Integer> {
    @Override
    public Integer call() throws InterruptedException {
      return work(4);
    }
  }

  private record QueryStock() implements Callable<Integer> {
    @Override
    public Integer call() throws InterruptedException {
      return work(4_000);
    }
  }

  private static int work(int mostMillis) throws InterruptedException {
    int millis = ThreadLocalRandom.current().nextInt(mostMillis / 4, mostMillis);
    Thread.sleep(millis);
    return millis;
  }
}
