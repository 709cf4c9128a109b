package dev.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An agent starts a monitor and a console before {@code main} has configured anything. */
class FreshJvmTest {
  @Test
  void startLeavesAloneWhatAnApplicationConfiguresAndWhatIsSlowToLoad(@TempDir Path folder)
      throws Exception {
    List<String> lines =
        Jvm.run(
            folder,
            50,
            "-XX:TieredStopAtLevel=1",
            "-verbose:class",
            "-cp",
            System.getProperty("java.class.path"),
            Premain.class.getName());

    assertThat(lines.subList(0, lines.indexOf("main begins")))
        .map(line -> line.replaceAll(".*\\] (\\S+) source: .*", "$1"))
        .contains("dev.millrace.monitor.internal.alarm.PoolAlarms")
        .doesNotContain(
            "java.util.logging.LogManager",
            "jdk.internal.logger.LoggerFinderLoader",
            "java.lang.management.ManagementFactory",
            "com.fasterxml.jackson.databind.ObjectMapper",
            "org.HdrHistogram.Histogram");
    assertThat(lines).contains("parallelism 37");
  }

  static final class Premain {
    public static void main(String[] args) throws Exception {
      ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1);
      try (Monitor monitor = Monitor.start();
          Console console = Console.builder().monitor(monitor).start();
          WatchedPool watched = PoolRegistry.watch("library", pool, new FakeProbe())) {
        monitor.sampler().readNow().get();
        System.out.println(console + " shows " + watched);
        System.out.println("main begins");
        System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "37");
        System.out.println(
            "parallelism " + java.util.concurrent.ForkJoinPool.getCommonPoolParallelism());
      }
    }
  }
}
