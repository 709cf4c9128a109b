package dev.millrace.examples;

import java.io.PrintStream;
import java.util.Locale;

/** Writes checksums and problems, above a line of progress on a terminal. */
final class Report {
  private static final String ERASE_LINE = "\r\033[K";

  private final PrintStream out;
  private final PrintStream err;
  private final boolean showsProgress;
  private long files;
  private long bytes;
  private long problems;

  Report(PrintStream out, PrintStream err, boolean showsProgress) {
    this.out = out;
    this.err = err;
    this.showsProgress = showsProgress;
  }

  /** Returns false if the output is closed or full. */
  boolean checksum(String line, long fileBytes) {
    files++;
    bytes += fileBytes;
    eraseProgress();
    out.print(line + "\n");
    boolean written = !out.checkError();
    if (showsProgress) {
      err.print(totals() + " ...");
      err.flush();
    }
    return written;
  }

  void problem(String message) {
    problems++;
    eraseProgress();
    err.println("demo: " + message);
  }

  long problems() {
    return problems;
  }

  void finish(String figures) {
    eraseProgress();
    err.println(totals() + " " + figures);
  }

  private String totals() {
    return String.format(Locale.ROOT, "%d files, %.1f MB", files, bytes / 1e6);
  }

  private void eraseProgress() {
    if (showsProgress) {
      err.print(ERASE_LINE);
      err.flush();
    }
  }
}
