package dev.millrace.engine.helper;

/**
 * A shutdown hook that flushes the logs of the {@link Housekeeper}'s pools. A registered hook keeps
 * Millrace's class loader reachable, so the hook is removed when the housekeeper ends.
 */
final class ExitHook {
  /** The longest that a blocked logger, or a task's {@code toString}, can delay the exit. */
  private static final long MAX_DELAY_MILLIS = 3_000;

  private final Thread hook = CleanThreadFactory.helper("millrace-exit", ExitHook::run);

  ExitHook() {
    try {
      Runtime.getRuntime().addShutdownHook(hook);
    } catch (IllegalStateException | SecurityException refused) {
      // The JVM is exiting already, or hooks are forbidden. The ticks still write the log.
    }
  }

  void remove() {
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException | SecurityException refused) {
      // The hook is already running, or was never registered.
    }
  }

  private static void run() {
    Thread writer = CleanThreadFactory.helper("millrace-exit", Housekeeper::flushAtExit);
    try {
      writer.start();
      writer.join(MAX_DELAY_MILLIS);
    } catch (OutOfMemoryError noThread) {
      Housekeeper.flushAtExit();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
