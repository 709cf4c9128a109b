package dev.millrace.bench.measure;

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

/** A build of millrace-core, as a jar: that is how users have it, and it affects class loading. */
public record Build(Path jar) {
  private static final String A_CORE_CLASS = "dev/millrace/MillraceExecutor.class";

  /** Returns the jar or directory of the core on this JVM's class path. */
  public static Path current() {
    return locationOf(MillraceExecutor.class);
  }

  public static boolean isCore(Path classes) {
    if (Files.isDirectory(classes)) {
      return Files.exists(classes.resolve(A_CORE_CLASS));
    }
    try (FileSystem jar = FileSystems.newFileSystem(classes)) {
      return Files.exists(jar.getPath(A_CORE_CLASS));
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

  private static Path locationOf(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }
}
