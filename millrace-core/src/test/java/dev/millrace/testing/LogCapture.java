package dev.millrace.testing;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/**
 * Collects what Millrace logs while it is open. Tests run side by side and share the logger, so
 * every query names a pool. From its first use on, the log stays off the console.
 */
public final class LogCapture extends Handler implements AutoCloseable {
  // Held strongly, since java.util.logging forgets the settings of a logger that nobody holds.
  private static final Logger LOGGER = Logger.getLogger("dev.millrace");

  private final Queue<LogRecord> records = new ConcurrentLinkedQueue<>();

  private LogCapture() {}

  /** Starts to collect. {@link PoolExtension#log()} gives one that spans the test. */
  public static LogCapture open() {
    LogCapture capture = new LogCapture();
    LOGGER.setUseParentHandlers(false);
    LOGGER.addHandler(capture);
    return capture;
  }

  /** Returns the pool's records so far. */
  public List<LogRecord> records(String pool) {
    String prefix = "Pool \"" + pool + "\"";
    return records.stream().filter(record -> record.getMessage().startsWith(prefix)).toList();
  }

  /** Returns the pool's records so far that contain the phrase. */
  public List<LogRecord> records(String pool, String phrase) {
    return records(pool).stream().filter(record -> record.getMessage().contains(phrase)).toList();
  }

  /** Returns the pool's messages so far. */
  public List<String> messages(String pool) {
    return records(pool).stream().map(LogRecord::getMessage).toList();
  }

  /** Waits for the pool's first record that contains the phrase, and returns it. */
  public LogRecord await(String pool, String phrase) {
    Await.eventually(pool + " logs \"" + phrase + "\"", () -> !records(pool, phrase).isEmpty());
    return records(pool, phrase).get(0);
  }

  @Override
  public void publish(LogRecord record) {
    records.add(record);
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    LOGGER.removeHandler(this);
  }
}
