package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.settings.SettingsException;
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
    String output = new Jvm(folder).without(OPTIONAL).run(Main.class.getName());

    assertThat(output)
        .contains("task-1 on Millrace", "orders-1 on Millrace")
        .contains("millrace.console.enabled is true, but dev.millrace:millrace-monitor is not");
  }
}
