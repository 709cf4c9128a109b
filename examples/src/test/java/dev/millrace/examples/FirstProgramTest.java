package dev.millrace.examples;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The README's program, compiled and run with nothing but the core on its class path. */
class FirstProgramTest {
  @Test
  void printsItsResultLogsTheUnreadFailureAndExits(@TempDir Path dir) throws Exception {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    Path core =
        Path.of(MillraceExecutor.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Path out = dir.resolve("out");
    Path log = dir.resolve("log");

    Process process =
        new ProcessBuilder(java.toString(), "-cp", core.toString(), "src/first/Hello.java")
            .redirectOutput(out.toFile())
            .redirectError(log.toFile())
            .start();
    try {
      assertThat(process.waitFor(60, SECONDS)).isTrue();
    } finally {
      process.destroyForcibly();
    }

    assertThat(process.exitValue()).as(Files.readString(log)).isZero();
    assertThat(Files.readAllLines(out)).containsExactly("Order 7 is billed");
    assertThat(log).content().contains("\"orders\"", "NumberFormatException", "eight");
  }
}
