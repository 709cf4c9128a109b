package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.helper.JvmExit;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.System.Logger.Level;
import java.util.logging.LogManager;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Writes to the {@link System.Logger} named {@code dev.millrace}, or to standard error when the
 * logger cannot deliver. The logging system is not initialized until the first message.
 *
 * <p>It has no static initializer, so a first message that fails does not affect the next.
 */
final class LogSink {
  private static final String NAME = "dev.millrace";

  /** Null until the logger has accepted a message. */
  private static volatile System.@Nullable Logger startedLogger;

  /** Whether warnings were disabled when last checked. java.util.logging resets that at exit. */
  private static volatile boolean muted;

  private LogSink() {}

  /** Returns whether a message has been written, so that the classes for it are initialized. */
  static boolean isStarted() {
    return startedLogger != null;
  }

  /** Writes one message to one place. Throws whatever the logger throws. */
  static void write(Level level, String message, @Nullable Throwable cause) {
    try {
      System.Logger known = startedLogger;
      System.Logger logger = known != null ? known : System.getLogger(NAME);
      if (!JvmExit.isUnderWay()) {
        muted = !logger.isLoggable(Level.WARNING);
        logger.log(level, message, cause);
      } else if (!isJul(logger) || Jul.staysOpenAtExit()) {
        logger.log(level, message, cause);
      } else if (!muted && logger.isLoggable(level)) {
        print(level, message, cause);
      }
      startedLogger = logger;
    } catch (LinkageError loggingIsBroken) {
      print(level, message, cause);
    }
  }

  /** Writes a message about a pool, and ignores what the logger throws. */
  static void writeQuietly(Level level, PoolTraits pool, String rest, @Nullable Throwable cause) {
    try {
      write(level, pool.label() + " " + rest, cause);
    } catch (Throwable fromLogger) {
      // A failure of the logger cannot be reported, and must not affect the pool.
    }
  }

  private static boolean isJul(System.Logger logger) {
    return "java.logging".equals(logger.getClass().getModule().getName());
  }

  private static void print(Level level, String message, @Nullable Throwable cause) {
    StringWriter text = new StringWriter();
    PrintWriter lines = new PrintWriter(text);
    lines.append(level.getName()).append(": ").println(message);
    if (cause != null) {
      cause.printStackTrace(lines);
    }
    System.err.print(text);
    System.err.flush();
  }

  /** Loaded only if java.util.logging is the back end. */
  private static final class Jul {
    /**
     * A shutdown hook of the JDK's calls {@link LogManager#reset}, which closes every handler. It
     * runs alongside the other hooks, so a handler that is open now may be closed before it has
     * written. Only a manager that overrides {@code reset} can keep its handlers.
     */
    static boolean staysOpenAtExit() {
      try {
        Class<?> manager = LogManager.getLogManager().getClass();
        return manager.getMethod("reset").getDeclaringClass() != LogManager.class && hasHandler();
      } catch (NoSuchMethodException impossible) {
        return false;
      }
    }

    private static boolean hasHandler() {
      for (Logger logger = Logger.getLogger(NAME); logger != null; logger = logger.getParent()) {
        if (logger.getHandlers().length > 0) {
          return true;
        }
      }
      return false;
    }
  }
}
