package dev.millrace.monitor;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The other tests run on the class path, where no resource or record is encapsulated. */
class ModulePathTest {
  private static final Pattern MODULE =
      Pattern.compile(
          ".*(millrace-[^/]*/target/classes|/(millrace|jackson|HdrHistogram|uplot)-[^/]*\\.jar)");

  @Test
  void consoleServesItsFilesAndItsRecordsAsANamedModule(@TempDir Path folder) throws Exception {
    Path source = folder.resolve("App.java");
    Files.writeString(
        source,
        """
        import dev.millrace.MillraceExecutor;
        import dev.millrace.monitor.Console;
        import dev.millrace.monitor.Monitor;
        import java.time.Duration;
        import java.util.concurrent.CountDownLatch;

        public class App {
          public static void main(String[] args) throws Exception {
            CountDownLatch raised = new CountDownLatch(1);
            Monitor monitor =
                Monitor.builder()
                    .interval(Duration.ofMillis(10))
                    .onAlarm(notice -> raised.countDown())
                    .start();
            Console console = Console.builder().monitor(monitor).start();
            try (MillraceExecutor pool = MillraceExecutor.builder("orders").build()) {
              pool.setQueueCapacity(5);
              raised.await();
              for (String path : new String[] {"app.js", "uPlot.min.css", "api/pools/" + pool.id()}) {
                try (var body = console.uri().resolve(path).toURL().openStream()) {
                  body.transferTo(System.out);
                }
              }
            }
            System.out.println(Monitor.class.getModule());
          }
        }
        """);
    String modules =
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> MODULE.matcher(entry.replace(File.separatorChar, '/')).matches())
            .collect(joining(File.pathSeparator));
    List<String> lines =
        Jvm.run(
            folder,
            50,
            "--module-path=" + modules,
            "--add-modules=dev.millrace.monitor",
            source.toString());

    assertThat(String.join("\n", lines))
        .contains(
            "./api.js",
            ".uplot",
            "\"epochMillis\":",
            "\"kind\":\"settings-changed\"",
            "module dev.millrace.monitor");
  }
}
