package dev.millrace.examples.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs the service as the demo does: in a JVM of its own, with the class path from the build. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ServiceTest {
  private volatile Process service;

  private void start(String lifetime) throws IOException {
    String ours =
        Pattern.compile(File.pathSeparator)
            .splitAsStream(System.getProperty("java.class.path"))
            .filter(entry -> entry.matches(".*(classes|millrace-[^/\\\\]*\\.jar)"))
            .collect(joining(File.pathSeparator));
    service =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                ours + File.pathSeparator + Files.readString(Path.of("target/classpath")),
                Service.class.getName(),
                "--service.first-stock-check=0s",
                "--service.lifetime=" + lifetime)
            .redirectErrorStream(true)
            .start();
  }

  @AfterEach
  void stop() throws InterruptedException {
    service.destroyForcibly().waitFor();
  }

  @Test
  void printsAddressesThatBillAnOrderAndShowThePools() throws Exception {
    start("2m");

    List<URI> printed =
        service
            .inputReader(UTF_8)
            .lines()
            .filter(line -> line.matches("\\w+: +http://127\\.0\\.0\\.1:.*"))
            .limit(3)
            .map(line -> URI.create(line.substring(line.indexOf("http"))))
            .toList();

    String[] pools = {
      "\"orderExecutor\"",
      "\"asyncConfigurer\"",
      "\"auditExecutor\"",
      "\"tomcat\"",
      "\"taskScheduler\""
    };
    assertThat(printed).hasSize(3);
    assertThat(get(printed.get(0))).contains("42", "\"billedOn\":\"orders-");
    assertThat(get(printed.get(1))).contains(pools);
    assertThat(get(printed.get(2).resolve("/api/pools"))).contains(pools);
    while (!get(printed.get(1).resolve("millrace/taskScheduler")).contains("\"failed\":1,")) {
      Thread.sleep(20);
    }
    assertThat(get(printed.get(1))).contains("\"Counter.checkStock\"", "\"Orders.bill\"");
  }

  @Test
  void saysWhatBecameOfEachPoolAndEndsByItself() throws Exception {
    start("1ms");

    assertThat(service.inputReader(UTF_8).lines())
        .anyMatch(line -> line.matches(" +Adopted: orderExecutor, taskScheduler, asyncConfigurer"))
        .anyMatch(line -> line.startsWith("  Watched: auditExecutor"))
        .anyMatch(line -> line.startsWith("  Left alone: ledgerExecutor"))
        .anyMatch(line -> line.startsWith("Console:"));
    assertThat(service.waitFor()).isZero();
  }

  private static String get(URI uri) throws IOException {
    try (InputStream body = uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
      return new String(body.readAllBytes(), UTF_8);
    }
  }
}
