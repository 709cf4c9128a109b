package dev.millrace.examples;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.stats.PoolStats;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Prints the SHA-256 of every file under a directory, as {@code sha256sum} does. A pool hashes the
 * files, and the lines come in the order of their names.
 */
public final class Checksums {
  /** A file's line of output, or why it has none. */
  private record Hashed(Path file, String line, long bytes, @Nullable IOException failure) {}

  private final Report report;

  private Checksums(Report report) {
    this.report = report;
  }

  /** Takes the directory, or with no argument hashes the running JDK. */
  public static void main(String[] args) {
    System.exit(run(args, System.out, System.err, Boolean.getBoolean("progress")));
  }

  static int run(String[] args, PrintStream out, PrintStream err, boolean showsProgress) {
    if (args.length > 1) {
      err.println("Usage: ./demo [DIR]");
      return 2;
    }
    Path root = Path.of(args.length == 0 ? System.getProperty("java.home") : args[0]);
    Report report = new Report(out, err, showsProgress);
    Checksums checksums = new Checksums(report);
    long start = System.nanoTime();

    MillraceExecutor pool = Pools.forCpu("sha256");
    Iterable<Path> files = () -> new FileWalk(root, checksums::unreadable);
    try (pool;
        Stream<Hashed> results = pool.map(files, Checksums::hash)) {
      checksums.print(results.iterator());
    }

    report.finish(figures(pool.stats(), System.nanoTime() - start));
    return report.problems() == 0 ? 0 : 1;
  }

  private void print(Iterator<Hashed> results) {
    while (results.hasNext()) {
      Hashed next = results.next();
      if (next.failure() != null) {
        unreadable(next.file(), next.failure());
      } else if (!report.checksum(next.line(), next.bytes())) {
        report.problem("stopped: cannot write the output");
        return;
      }
    }
  }

  private static Hashed hash(Path file) {
    MessageDigest digest = sha256();
    long bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
    } catch (IOException e) {
      return new Hashed(file, "", 0, e);
    }
    String name = escape(file);
    String marker = name.equals(file.toString()) ? "" : "\\";
    String line = marker + HexFormat.of().formatHex(digest.digest()) + "  " + name;
    return new Hashed(file, line, bytes, null);
  }

  private void unreadable(Path path, IOException cause) {
    String reason =
        cause instanceof FileSystemException named ? named.getReason() : cause.getMessage();
    if (cause instanceof AccessDeniedException) {
      reason = "Permission denied";
    } else if (cause instanceof NoSuchFileException) {
      reason = "No such file or directory";
    }
    report.problem(
        escape(path) + ": " + (reason == null ? cause.getClass().getSimpleName() : reason));
  }

  /** Keeps a name on one line, in the way that {@code sha256sum --check} reads back. */
  private static String escape(Path path) {
    return path.toString().replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r");
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JDK has SHA-256", e);
    }
  }

  private static String figures(PoolStats stats, long nanos) {
    return String.format(
        Locale.ROOT,
        "in %.2f s. Pool \"%s\": %d threads, %d tasks succeeded, %d failed, %d cancelled, %d rejected.",
        nanos / 1e9,
        stats.pool(),
        stats.largestThreads(),
        stats.succeeded(),
        stats.failed(),
        stats.cancelled(),
        stats.rejected());
  }
}
