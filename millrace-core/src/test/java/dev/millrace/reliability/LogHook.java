package dev.millrace.reliability;

import dev.millrace.MillraceExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** A log handler that runs an action for each message of one pool, until it is closed. */
final class LogHook extends Handler implements AutoCloseable {
  private final Logger logger = Logger.getLogger("dev.millrace");
  private final AtomicInteger calls = new AtomicInteger();
  private final String prefix;
  private final Runnable action;

  LogHook(MillraceExecutor pool, Runnable action) {
    this.prefix = "Pool \"" + pool.name() + "\"";
    this.action = action;
    logger.addHandler(this);
  }

  int calls() {
    return calls.get();
  }

  @Override
  public void publish(LogRecord record) {
    if (record.getMessage().startsWith(prefix)) {
      calls.incrementAndGet();
      action.run();
    }
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    logger.removeHandler(this);
  }
}
