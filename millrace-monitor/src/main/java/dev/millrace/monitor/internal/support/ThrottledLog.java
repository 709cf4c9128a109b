package dev.millrace.monitor.internal.support;

import java.lang.System.Logger.Level;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Logs a limited number of lines a minute. The next line says how many were left out. */
public final class ThrottledLog {
  private static final long WINDOW_NANOS = Duration.ofMinutes(1).toNanos();
  private static final int DEFAULT_LINES_PER_MINUTE = 3;

  private final int linesPerMinute;

  // Guarded by this. The lock is never held while logging.
  private long windowStart = System.nanoTime();
  private int written;
  private long leftOut;

  public ThrottledLog() {
    this(DEFAULT_LINES_PER_MINUTE);
  }

  public ThrottledLog(int linesPerMinute) {
    this.linesPerMinute = linesPerMinute;
  }

  public void warn(String message, @Nullable Throwable cause) {
    write(Level.WARNING, message, cause);
  }

  public void write(Level level, String message, @Nullable Throwable cause) {
    String suffix = admit();
    if (suffix == null) {
      return;
    }
    try {
      // Not looked up earlier: an agent starts before the application has set up its logging.
      System.getLogger("dev.millrace").log(level, message + suffix, cause);
    } catch (RuntimeException | Error brokenLog) {
      // A handler of the user's threw, and the monitor's thread must outlive that.
    }
  }

  /** Returns what to append to the line, or null if it is to be left out. */
  private synchronized @Nullable String admit() {
    long now = System.nanoTime();
    if (now - windowStart >= WINDOW_NANOS) {
      windowStart = now;
      written = 0;
    }
    if (written == linesPerMinute) {
      leftOut++;
      return null;
    }
    written++;
    long missed = leftOut;
    leftOut = 0;
    String suffix =
        missed == 0 ? "" : " (" + Text.count(missed, "such line") + " left out before.)";
    return written < linesPerMinute ? suffix : suffix + " (No more such lines for up to a minute.)";
  }
}
