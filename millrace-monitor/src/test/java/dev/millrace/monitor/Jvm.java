package dev.millrace.monitor;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a program in a JVM of its own. */
final class Jvm {
  private Jvm() {}

  /** Returns the lines that it printed, and fails unless it ends well and in time. */
  static List<String> run(Path folder, int seconds, String... arguments) throws Exception {
    List<String> command = new ArrayList<>(List.of(arguments));
    command.add(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
    Path output = folder.resolve("output");
    Process jvm =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(jvm.waitFor(seconds, SECONDS)).isTrue();
    } finally {
      jvm.destroyForcibly();
    }
    List<String> lines = Files.readAllLines(output);
    assertThat(jvm.exitValue()).as("%s", lines).isZero();
    return lines;
  }
}
