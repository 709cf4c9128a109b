package dev.millrace.config;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Collects a test's log, ends its pools, and fails it if it still follows a file. */
final class Fixture implements BeforeEachCallback, AfterEachCallback {
  private final Logger logger = Logger.getLogger("dev.millrace");
  private final List<LogRecord> records = new CopyOnWriteArrayList<>();

  @Override
  public void beforeEach(ExtensionContext context) {
    logger.setFilter(record -> !records.add(record));
  }

  @Override
  public void afterEach(ExtensionContext context) throws InterruptedException {
    for (ManagedPool pool : PoolRegistry.pools()) {
      pool.shutdownNow();
      assertThat(pool.awaitTermination(20, SECONDS)).isTrue();
    }
    logger.setFilter(null);
    assertThat(followingThreads()).isEmpty();
  }

  static List<Thread> followingThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("millrace-settings-"))
        .toList();
  }

  /** Has the log throw at each line with this phrase. */
  void failToLog(String phrase, Error error) {
    logger.setFilter(
        record -> {
          if (record.getMessage().contains(phrase)) {
            throw error;
          }
          return false;
        });
  }

  List<String> messages() {
    return records.stream().map(LogRecord::getMessage).toList();
  }

  List<String> warnings() {
    return records.stream()
        .filter(record -> record.getLevel().intValue() >= Level.WARNING.intValue())
        .map(LogRecord::getMessage)
        .toList();
  }
}
