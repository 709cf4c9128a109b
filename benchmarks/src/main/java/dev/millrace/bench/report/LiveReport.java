package dev.millrace.bench.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** A Markdown report that is printed and saved part by part, as the figures come in. */
public final class LiveReport {
  private final Path file;

  /** Creates the folder in which the report will be saved under the given name. */
  public LiveReport(Path folder, String name) throws IOException {
    file = Files.createDirectories(folder).resolve(name);
  }

  /** Returns a sentence that says what the figures were taken on. */
  public static String machine() {
    return "Java %s on %s with %d CPUs."
        .formatted(
            Runtime.version(),
            System.getProperty("os.name"),
            Runtime.getRuntime().availableProcessors());
  }

  /** Prints a part of the report, and saves it. */
  public void print(String markdown) throws IOException {
    System.out.writeBytes(markdown.getBytes(UTF_8));
    System.out.flush();
    Files.writeString(file, markdown, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
  }
}
