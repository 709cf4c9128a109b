package dev.millrace.engine.report;

import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.engine.helper.JvmExit;
import dev.millrace.internal.support.Text;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The shutdown hook that writes what pools have not yet logged.
 *
 * <p>Invariant: the hook is registered only while some log is in the set, because a registered hook
 * keeps Millrace's class loader. The class's monitor guards the fields. They have no initializers,
 * since the first failure may well be an {@link OutOfMemoryError}.
 */
final class ExitHook {
  /** The longest that a blocked logger, or a task's {@code toString}, can delay the exit. */
  private static final long MAX_DELAY_MILLIS = 3_000;

  private static @Nullable Set<PoolLog> logs;

  /** Never started before the exit, so it can be registered any number of times. */
  private static @Nullable Thread hook;

  private ExitHook() {}

  static synchronized void add(PoolLog log) {
    if (logs == null) {
      logs = new LinkedHashSet<>();
    }
    if (hook == null) {
      // Loaded now, since a launcher such as exec:java closes our class loader before the exit.
      Class<?>[] unused = {LogSink.class, JvmExit.class, Text.class};
      hook = newThread(ExitHook::run);
    }
    if (logs.isEmpty()) {
      try {
        Runtime.getRuntime().addShutdownHook(hook);
      } catch (IllegalStateException | IllegalArgumentException | SecurityException refused) {
        // It is too late, or an add that failed has registered it, or hooks are forbidden.
      }
    }
    logs.add(log);
  }

  static synchronized void remove(PoolLog log) {
    if (logs != null && logs.remove(log) && logs.isEmpty()) {
      try {
        Runtime.getRuntime().removeShutdownHook(hook);
      } catch (IllegalStateException | SecurityException refused) {
        // It is running, or was never registered.
      }
    }
  }

  private static void run() {
    Thread writer = newThread(ExitHook::flushAll);
    try {
      writer.start();
      writer.join(MAX_DELAY_MILLIS);
    } catch (OutOfMemoryError noThread) {
      flushAll();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static void flushAll() {
    List<PoolLog> pending;
    synchronized (ExitHook.class) {
      pending = logs == null ? List.of() : List.copyOf(logs);
    }
    pending.forEach(PoolLog::flushAtExit);
  }

  private static Thread newThread(Runnable body) {
    return CleanThreadFactory.helper("millrace-exit", body);
  }
}
