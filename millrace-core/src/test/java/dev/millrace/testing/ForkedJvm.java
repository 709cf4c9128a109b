package dev.millrace.testing;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * How a main class ended in a JVM of its own, which has this JVM's version and class path.
 *
 * @param exitCode the process's exit status
 * @param output its standard output and standard error, merged
 */
public record ForkedJvm(int exitCode, String output) {
  /** It only guards against a hang, and must leave a busy machine time. */
  private static final int LIMIT_SECONDS = 170;

  /** Runs the class with the JVM flags and the arguments. Fails the test if it does not exit. */
  public static ForkedJvm run(Class<?> mainClass, List<String> flags, String... arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(flags);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass.getName()));
    command.addAll(List.of(arguments));

    Path log = Files.createTempFile("millrace-fork", ".log");
    Process process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      if (!process.waitFor(LIMIT_SECONDS, SECONDS)) {
        throw new AssertionError(mainClass.getName() + " did not exit:\n" + Files.readString(log));
      }
      return new ForkedJvm(process.exitValue(), Files.readString(log));
    } finally {
      process.destroyForcibly();
      Files.delete(log);
    }
  }

  /** Returns the output. Fails the test, and shows the output, unless the exit status was 0. */
  public String outputOfSuccess() {
    if (exitCode != 0) {
      throw new AssertionError("The JVM exited with " + exitCode + ":\n" + output);
    }
    return output;
  }
}
