package dev.millrace.bench.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;

/** Starts a JVM of the same Java and class path as this one. */
final class ChildJvm {
  private static final int GIVE_UP_SECONDS = 60;

  private ChildJvm() {}

  /** Runs a child to its end, and returns the whole numbers that it printed, one to a line. */
  static long[] run(Class<?> main, String argument) throws IOException, InterruptedException {
    Process child = start(main, argument);
    try {
      if (!child.waitFor(GIVE_UP_SECONDS, SECONDS) || child.exitValue() != 0) {
        throw new IOException(
            "The JVM for %s %s failed, or took over %d s"
                .formatted(main.getSimpleName(), argument, GIVE_UP_SECONDS));
      }
      // The JVM writes its own warnings to the same stream.
      return new String(child.getInputStream().readAllBytes(), UTF_8)
          .lines()
          .filter(line -> line.matches("\\d+"))
          .mapToLong(Long::parseLong)
          .toArray();
    } finally {
      destroy(child);
    }
  }

  /** The caller reads the child's output and must destroy it; its errors go to ours. */
  static Process start(Class<?> main, String argument) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return new ProcessBuilder(
            java, "-cp", System.getProperty("java.class.path"), main.getName(), argument)
        .redirectError(Redirect.INHERIT)
        .start();
  }

  /** Kills the child, if it still runs, and waits until it has gone. */
  static void destroy(Process child) {
    child.destroyForcibly().onExit().join();
  }
}
