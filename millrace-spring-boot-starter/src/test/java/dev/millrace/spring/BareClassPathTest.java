package dev.millrace.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.settings.SettingsException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The starter in a JVM that has none of the libraries that it can make use of. */
class BareClassPathTest {
  private static final Pattern OPTIONAL =
      Pattern.compile(
          "millrace-monitor|micrometer-(core|metrics|registry|jakarta)|tomcat-embed|boot-tomcat"
              + "|actuator|boot-health|spring-cloud|spring-web|boot-(web|servlet|http)|jackson");

  static final class Main {
    private Main() {}

    public static void main(String[] args) throws Exception {
      App app = new App(unused -> {}).whole().set("millrace.pools.orders.threads=1");
      try (var started = app.start()) {
        System.out.println(started.getBean(Jobs.class).call(Where.AM_I).get());
        System.out.println(started.getBean(Jobs.class).callOnOrders(Where.AM_I).get());
      }
      try {
        app.set("millrace.console.enabled=true").start().close();
      } catch (SettingsException refusal) {
        System.out.println(refusal.getMessage());
      }
    }
  }

  @Test
  void poolsWorkAndAskingForTheConsoleNamesTheMissingJar(@TempDir Path folder) throws Exception {
    String classPath =
        Pattern.compile(File.pathSeparator)
            .splitAsStream(System.getProperty("java.class.path"))
            .filter(entry -> !OPTIONAL.matcher(artifactOf(Path.of(entry))).find())
            .collect(joining(File.pathSeparator));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();

    Path output = folder.resolve("output");
    Process jvm =
        new ProcessBuilder(java, "-XX:TieredStopAtLevel=1", "-cp", classPath, Main.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      int status = jvm.waitFor();

      assertThat(Files.readString(output, UTF_8))
          .contains("task-1 on Millrace", "orders-1 on Millrace")
          .contains("millrace.console.enabled is true, but dev.millrace:millrace-monitor is not");
      assertThat(status).isZero();
    } finally {
      jvm.destroyForcibly();
    }
  }

  /** Returns a jar's name, or that of the module whose folder of classes this is. */
  private static String artifactOf(Path entry) {
    return entry.subpath(entry.getNameCount() - 3, entry.getNameCount()).toString();
  }
}
