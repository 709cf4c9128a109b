package dev.millrace.stress.search.round;

import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Silences the pool's log, and fails the round if it has an exception that no scenario causes. */
final class LoggedErrors extends Handler {
  private static final Logger LOGGER = Logger.getLogger("dev.millrace");

  private static volatile Round round;

  static {
    LOGGER.setUseParentHandlers(false);
    LOGGER.addHandler(new LoggedErrors());
  }

  static void sendTo(Round current) {
    round = current;
  }

  @Override
  public void publish(LogRecord entry) {
    // All jobs share the logger, so this also gets the entries of the others.
    if (entry.getThrown() != null
        && Hooks.hasSeenCurrentThread()
        && !isPlanned(entry.getThrown())) {
      round.fail(
          "the pool logged: " + entry.getMessage() + " " + Report.stackOf(entry.getThrown()));
    }
  }

  private static boolean isPlanned(Throwable thrown) {
    return thrown instanceof Task.PlannedFailure
        || thrown instanceof TimeoutException
        || thrown instanceof CancellationException
        || thrown instanceof RejectedExecutionException
        || (thrown.getCause() != null && isPlanned(thrown.getCause()));
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}
}
