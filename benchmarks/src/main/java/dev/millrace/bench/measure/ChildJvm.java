package dev.millrace.bench.measure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** A JVM of the same Java as this one, which prints numbers, one to a line. */
public final class ChildJvm implements AutoCloseable {
  private static final int GIVE_UP_SECONDS = 60;
  private static final Pattern NUMBER = Pattern.compile("\\d+(\\.\\d+(E-?\\d+)?)?");

  private final Process process;

  /** Starts a child on this JVM's class path. */
  public ChildJvm(Class<?> main, String argument) throws IOException {
    this(List.of("-cp", System.getProperty("java.class.path")), main, argument);
  }

  /** Starts a child with the given options, which include its class path. Its errors go to ours. */
  public ChildJvm(List<String> options, Class<?> main, String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(options);
    command.add(main.getName());
    command.addAll(List.of(arguments));
    process = new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
  }

  /** Runs a child on this JVM's class path to its end, and returns its first so many numbers. */
  public static double[] run(Class<?> main, String argument, int count)
      throws IOException, InterruptedException {
    try (var child = new ChildJvm(main, argument)) {
      double[] numbers = new double[count];
      for (int i = 0; i < count; i++) {
        numbers[i] = child.readNumber();
      }
      child.awaitExit();
      return numbers;
    }
  }

  /** Writes a line to the child's standard input. */
  public void send(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  /** Waits for the child's next number. A child that takes too long is killed. */
  public double readNumber() throws IOException {
    var timeLimit =
        CompletableFuture.runAsync(
            this::close, CompletableFuture.delayedExecutor(GIVE_UP_SECONDS, SECONDS));
    try {
      while (true) {
        String line = process.inputReader(UTF_8).readLine();
        if (line == null) {
          throw failure();
        }
        if (NUMBER.matcher(line).matches()) {
          return Double.parseDouble(line);
        }
        System.err.println(line); // The JVM writes its own warnings to the same stream.
      }
    } finally {
      timeLimit.cancel(false);
    }
  }

  /** Closes the child's standard input, and waits for it to exit normally. */
  public void awaitExit() throws IOException, InterruptedException {
    process.getOutputStream().close();
    if (!process.waitFor(GIVE_UP_SECONDS, SECONDS) || process.exitValue() != 0) {
      throw failure();
    }
  }

  /** Kills the child, if it still runs, and waits until it has gone. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private static IOException failure() {
    return new IOException("A child JVM failed, or did not answer in " + GIVE_UP_SECONDS + " s");
  }
}
