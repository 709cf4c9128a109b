package dev.millrace.micrometer;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.millrace.MillraceExecutor;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MockClock;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.slf4j.LoggerFactory;

/** A Prometheus registry, and pools and binders that end with the test. */
abstract class MeteredPools {
  static final Runnable NOTHING = () -> {};

  final MockClock clock = new MockClock();
  final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT, new PrometheusRegistry(), clock)
          .throwExceptionOnRegistrationFailure();

  /** What the tasks of {@link #occupy} wait for. */
  final CompletableFuture<Void> gate = new CompletableFuture<>();

  private final List<ExecutorService> pools = new ArrayList<>();
  private final List<MillraceMetrics> binders = new ArrayList<>();

  @AfterEach
  void endAll() throws InterruptedException {
    gate.complete(null);
    for (ExecutorService pool : pools) {
      pool.shutdownNow();
      assertThat(pool.awaitTermination(20, SECONDS)).isTrue();
    }
    binders.forEach(MillraceMetrics::close);
    registry.close();
  }

  <P extends ExecutorService> P own(P pool) {
    pools.add(pool);
    return pool;
  }

  MillraceExecutor pool(String name, int threads) {
    return own(MillraceExecutor.builder(name).threads(threads).queueCapacity(10).build());
  }

  MillraceMetrics bind(MillraceMetrics binder) {
    binders.add(binder);
    binder.bindTo(registry);
    return binder;
  }

  /** Returns once a task has started that keeps its thread until the gate opens. */
  void occupy(ExecutorService pool) throws InterruptedException {
    CountDownLatch started = new CountDownLatch(1);
    pool.execute(
        () -> {
          started.countDown();
          gate.join();
        });
    started.await();
  }

  static void run(ExecutorService pool, int tasks) throws Exception {
    for (int i = 0; i < tasks; i++) {
      pool.submit(NOTHING).get();
    }
  }

  Collection<Meter> metersOf(String pool) {
    return registry.getMeters().stream()
        .filter(meter -> pool.equals(meter.getId().getTag("name")))
        .toList();
  }

  /** Returns the value of each series, by its name and labels as Prometheus reads them. */
  Map<String, Double> scrape() {
    return registry
        .scrape()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .collect(
            Collectors.toMap(
                line -> line.substring(0, line.lastIndexOf(' ')),
                line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1))));
  }

  /** Returns a series of the pool "orders" that has no further label. */
  Double orders(String series) {
    return scrape().get(series + "{name=\"orders\"}");
  }

  /** Returns how many tasks of the pool "orders" had that outcome. */
  Double outcome(String outcome) {
    return scrape().get("millrace_tasks_total{name=\"orders\",outcome=\"" + outcome + "\"}");
  }

  void collectUntilOrdersHasNoMeters() {
    eventually(
        () -> {
          System.gc();
          registry.scrape();
          assertThat(metersOf("orders")).isEmpty();
        });
  }

  /** Returns what Micrometer logs meanwhile. It repeats a warning only at debug level. */
  static List<String> warningsOf(Runnable action) {
    ListAppender<ILoggingEvent> appender = new ListAppender<>();
    appender.start();
    Logger log = (Logger) LoggerFactory.getLogger("io.micrometer.core.instrument");
    log.setLevel(Level.DEBUG);
    log.addAppender(appender);
    try {
      action.run();
    } finally {
      log.detachAppender(appender);
      log.setLevel(null);
    }
    return appender.list.stream().map(ILoggingEvent::getFormattedMessage).toList();
  }

  static void eventually(ThrowingRunnable assertions) {
    Awaitility.await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(20))
        .untilAsserted(assertions);
  }
}
