package dev.millrace.micrometer;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class FlatMemoryTest {
  @Test
  @Timeout(150)
  void heapIsFlatOverTenMillionTasksAndTenThousandPools(@TempDir Path folder) throws Exception {
    Path log = folder.resolve("output");
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx32m",
                "-XX:+UseSerialGC",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                Churn.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      boolean succeeded = jvm.waitFor(120, SECONDS) && jvm.exitValue() == 0;
      System.out.print(Files.readString(log));
      assertThat(succeeded).as(Files.readString(log)).isTrue();
    } finally {
      jvm.destroyForcibly();
    }
  }

  /** Runs in the small heap, and exits with an error if the heap grows. */
  static final class Churn {
    /** Less than 30 bytes a pool, and a thirtieth of a byte a task. */
    private static final long MAX_GROWTH = 256 * 1024;

    private static final PrometheusMeterRegistry REGISTRY =
        new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    private Churn() {}

    public static void main(String[] args) {
      // So that every pool has a bean, and the server is not started between two readings.
      ManagementFactory.getPlatformMBeanServer();
      try (MillraceMetrics metrics = new MillraceMetrics()) {
        metrics.bindTo(REGISTRY);
        try (MillraceExecutor pool =
            MillraceExecutor.builder("flood").threads(2).whenFull(Overload.block()).build()) {
          staysFlat("tasks", 10_000_000, i -> pool.execute(() -> {}));
          staysFlat("pools", 10_000, Churn::shortLivedPool);
        }
        assertThat(REGISTRY.getMeters())
            .map(meter -> meter.getId().getName())
            .containsExactly("millrace.settings.refused");
      }
    }

    private static void shortLivedPool(int number) {
      try (MillraceExecutor pool = MillraceExecutor.builder("pool-" + number).build()) {
        if (number % 10 == 0) { // Starting a thread takes longer than all the rest.
          pool.execute(() -> {});
        }
        if (number % 500 == 0) {
          assertThat(REGISTRY.scrape()).contains("name=\"" + pool.name() + "\"");
        }
      }
    }

    /** Compares the heap after a tenth of the steps with the heap after all of them. */
    private static void staysFlat(String what, int steps, IntConsumer step) {
      long early = 0;
      for (int i = 1; i <= steps; i++) {
        step.accept(i);
        if (i == steps / 10) {
          early = liveBytes();
        }
      }
      long late = liveBytes();
      System.out.printf(
          "%,d %s: live heap from %,d to %,d KB%n", steps, what, early >> 10, late >> 10);
      assertThat(late - early).as("growth in bytes").isLessThan(MAX_GROWTH);
    }

    private static long liveBytes() {
      REGISTRY.scrape();
      System.gc();
      // As the collection left it: a buffer that a thread has claimed since is not live data.
      return ManagementFactory.getMemoryPoolMXBeans().stream()
          .filter(space -> space.getCollectionUsage() != null)
          .mapToLong(space -> space.getCollectionUsage().getUsed())
          .sum();
    }
  }
}
