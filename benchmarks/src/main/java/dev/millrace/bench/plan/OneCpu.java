package dev.millrace.bench.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.regex.Pattern;
import org.openjdk.jmh.util.Utils;

/** Confines a fork to one CPU from its start, so that the JVM and the pool see only one. */
final class OneCpu {
  private static final Pattern FIRST_ALLOWED_CPU = Pattern.compile(": (\\d+)");

  private OneCpu() {}

  /** Writes a script for JMH to run in place of {@code java}, unless taskset is missing. */
  static Optional<Path> writeLauncher(Path folder) throws IOException {
    String pid = String.valueOf(ProcessHandle.current().pid());
    String affinity;
    try {
      Process taskset = new ProcessBuilder("taskset", "-cp", pid).start();
      affinity = new String(taskset.getInputStream().readAllBytes(), UTF_8);
    } catch (IOException missing) {
      return Optional.empty();
    }
    var cpu = FIRST_ALLOWED_CPU.matcher(affinity);
    if (!cpu.find()) {
      return Optional.empty();
    }
    Path launcher = folder.resolve("java-on-one-cpu");
    String java = Utils.getCurrentJvm().replace("'", "'\\''");
    Files.writeString(
        launcher, "#!/bin/sh\nexec taskset -c %s '%s' \"$@\"\n".formatted(cpu.group(1), java));
    Files.setPosixFilePermissions(launcher, PosixFilePermissions.fromString("rwxr-xr-x"));
    return Optional.of(launcher);
  }
}
