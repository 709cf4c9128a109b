package dev.millrace.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Another JVM, by default with this one's class path. It has no environment variables, resolves no
 * host name but {@code localhost}, and has a temporary folder as its home.
 */
final class Jvm {
  private final Path folder;
  private final Set<String> classPath = new LinkedHashSet<>();

  Jvm(Path folder) {
    this.folder = folder;
    with(System.getProperty("java.class.path"));
  }

  Jvm with(String entries) {
    classPath.addAll(List.of(entries.split(File.pathSeparator, -1)));
    return this;
  }

  /** Drops each entry that matches in a jar's name, or in that of a module with its classes. */
  Jvm without(Pattern artifacts) {
    classPath.removeIf(
        entry -> {
          Path path = Path.of(entry);
          int names = path.getNameCount();
          return artifacts.matcher(path.subpath(Math.max(names - 3, 0), names).toString()).find();
        });
    return this;
  }

  /** Runs a main class, after any options for the JVM, and returns its output if it succeeds. */
  String run(String... arguments) throws IOException, InterruptedException {
    Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.0.1 localhost\n");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(List.of("-Duser.home=" + folder, "-Djdk.net.hosts.file=" + hosts));
    command.addAll(List.of("-cp", String.join(File.pathSeparator, classPath)));
    command.addAll(List.of(arguments));
    Path output = folder.resolve("output");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder.environment().clear();
    Process jvm = builder.start();
    try {
      // Sooner than the test's time limit, so that a failure shows the output.
      boolean succeeded = jvm.waitFor(55, SECONDS) && jvm.exitValue() == 0;
      String text = Files.readString(output);
      assertThat(succeeded).as("the success of a JVM that wrote:%n%s", text).isTrue();
      return text;
    } finally {
      jvm.destroyForcibly();
    }
  }
}
