package dev.millrace.bench.measure;

import static java.util.stream.Collectors.joining;

import dev.millrace.MillraceExecutor;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.ProviderNotFoundException;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** A build of millrace-core, as a jar: that is how users have it, and it affects class loading. */
public record Build(Path jar) {
  private static final String A_CORE_CLASS = "dev/millrace/MillraceExecutor.class";

  /** Returns the jar or directory of the core on this JVM's class path. */
  public static Path current() {
    return locationOf(MillraceExecutor.class);
  }

  public static boolean isCore(Path classes) {
    return holds(classes, A_CORE_CLASS);
  }

  public boolean hasLanes() {
    return holds(jar, "dev/millrace/Lane.class");
  }

  public boolean hasMap() {
    return holds(jar, "dev/millrace/task/AsyncExecutor.class");
  }

  private static boolean holds(Path classes, String file) {
    if (Files.isDirectory(classes)) {
      return Files.exists(classes.resolve(file));
    }
    try (FileSystem jar = FileSystems.newFileSystem(classes)) {
      return Files.exists(jar.getPath(file));
    } catch (IOException | ProviderNotFoundException e) {
      return false;
    }
  }

  /** Copies a jar or packs a directory, so that a rebuild during the run cannot change it. */
  public static Build snapshot(Path classes, Path jar) throws IOException {
    if (!Files.isDirectory(classes)) {
      return new Build(Files.copy(classes, jar));
    }
    ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
    if (tool.run(System.err, System.err, "cf", jar.toString(), "-C", classes.toString(), ".")
        != 0) {
      throw new IOException("Could not pack " + classes + " into " + jar);
    }
    return new Build(jar);
  }

  /**
   * Returns a class path of the core and the benchmarks alone. The core comes first, so that every
   * contender's JVM has opened a jar before its main method starts.
   */
  public String classPath() {
    return jar + File.pathSeparator + locationOf(Build.class);
  }

  /** Returns this JVM's class path, with this build in place of its core. */
  public String classPathWithPeers() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(entry -> !isCore(Path.of(entry)))
        .collect(joining(File.pathSeparator, jar + File.pathSeparator, ""));
  }

  private static Path locationOf(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }
}
