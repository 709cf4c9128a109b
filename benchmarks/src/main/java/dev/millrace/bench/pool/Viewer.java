package dev.millrace.bench.pool;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.micrometer.MillraceMetrics;
import dev.millrace.monitor.Console;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.concurrent.TimeUnit;

/** Scrapes a pool's meters and reads its page in the console, each once a second. */
final class Viewer extends Thread {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final Console console = Console.start(0);
  private final MillraceExecutor pool;

  private Viewer(MillraceExecutor pool) {
    super("viewer");
    this.pool = pool;
  }

  /** Returns a pool that is watched until it terminates. */
  static MillraceExecutor watched(ExecutorBuilder builder) {
    var viewer = new Viewer(builder.build());
    new MillraceMetrics(viewer.pool).bindTo(viewer.registry);
    viewer.look();
    // A figure for a pool that nobody watches any more must not be reported.
    viewer.setUncaughtExceptionHandler(
        (thread, failure) -> {
          System.err.println(failure);
          Runtime.getRuntime().halt(1);
        });
    viewer.start();
    return viewer.pool;
  }

  @Override
  public void run() {
    try (console) {
      while (!pool.awaitTermination(1, TimeUnit.SECONDS)) {
        look();
      }
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private void look() {
    URI page = console.uri().resolve("api/pools/" + pool.id());
    try (InputStream json = page.toURL().openStream()) {
      if (json.readAllBytes().length == 0 || !registry.scrape().contains("executor_completed")) {
        throw new IOException("The console or the meters do not show the pool");
      }
    } catch (IOException e) {
      if (!pool.isShutdown()) {
        throw new IllegalStateException(e);
      }
    }
  }
}
