package dev.millrace.config;

import static dev.millrace.config.Documents.pool;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckSettingsTest {
  @TempDir Path folder;

  private record Outcome(int status, String out, String err) {}

  @Test
  void printsEachPoolsOwnSettingsWithTheFilesDefaultsAndTheBuiltInOnes() {
    Outcome outcome = check("../examples/settings.yaml");

    assertThat(outcome.status()).isZero();
    assertThat(outcome.err()).isEmpty();
    assertThat(outcome.out().lines())
        .containsSubsequence(
            "Pool \"orders\"",
            "  max-threads: 32",
            "  auto-size: false",
            "  keep-alive: 30s",
            "  growth: threads-first",
            "  alarms.queue-full.threshold: 90%",
            "  lanes.partner.max-concurrency: 10",
            "  lanes.partner.max-rate: 500",
            "Pool \"thumbnails\"",
            "  max-threads: 64",
            "  auto-size: true");
  }

  @Test
  void valuesThatDoNotFitTogetherFail() throws IOException {
    String file = save(pool("a", "core-threads: 9", "max-threads: 2"));

    Outcome outcome = check(file);

    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.err()).startsWith(file).contains("core-threads", "9", "max-threads", "2");
  }

  @Test
  void missingFileFails() {
    assertThat(check("absent.yaml"))
        .isEqualTo(new Outcome(1, "", "absent.yaml: It does not exist." + System.lineSeparator()));
  }

  @Test
  void fileWithNoPoolSaysSo() throws IOException {
    Outcome outcome = check(save("millrace.defaults.threads: 2"));

    assertThat(outcome.status()).isZero();
    assertThat(outcome.err()).contains("names no pool");
  }

  @Test
  void explainsItsUse() {
    assertThat(check().status()).isEqualTo(2);
    assertThat(check("a", "b").err()).startsWith("Usage:");
    assertThat(check("--help").out()).startsWith("Usage:");
  }

  @Test
  void processExitsWithTheErrorAndANonZeroStatus() throws Exception {
    String file = save(pool("a", "treads: 2"));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");

    Process process =
        new ProcessBuilder(java, "-cp", classPath, CheckSettings.class.getName(), file).start();

    assertThat(new String(process.getErrorStream().readAllBytes(), UTF_8))
        .contains(file, "treads", "\"2\"", "millrace.pools.a.threads?");
    assertThat(process.waitFor()).isEqualTo(1);
  }

  private String save(String text) throws IOException {
    return Files.writeString(folder.resolve("pools.yaml"), text).toString();
  }

  private static Outcome check(String... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        CheckSettings.run(
            arguments, new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8));
    return new Outcome(status, out.toString(UTF_8), err.toString(UTF_8));
  }
}
