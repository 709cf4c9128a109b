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
 * Writes to the {@link System.Logger} named {@code dev.millrace}, or to standard error when that
 * cannot deliver. Logging is started by the first message, and not before.
 *
 * <p>It has no static initializer, so a first message that fails does not affect the next.
 */
final class LogSink {
  private static final String NAME = "dev.millrace";

  /** Set once it has taken a message. */
  private static volatile System.@Nullable Logger started;

  /** Whether warnings were last found switched off. java.util.logging forgets that at exit. */
  private static volatile boolean muted;

  private LogSink() {}

  /** Returns whether a message has been written, so that the classes for it are initialized. */
  static boolean isStarted() {
    return started != null;
  }

  /** Writes one message to one place. Throws whatever the logger throws. */
  static void write(Level level, String message, @Nullable Throwable cause) {
    try {
      System.Logger known = started;
      System.Logger logger = known != null ? known : System.getLogger(NAME);
      if (!JvmExit.isUnderWay()) {
        muted = !logger.isLoggable(Level.WARNING);
        logger.log(level, message, cause);
      } else if (!isJul(logger) || Jul.staysOpenAtExit()) {
        logger.log(level, message, cause);
      } else if (!muted && logger.isLoggable(level)) {
        print(level, message, cause);
      }
      started = logger;
    } catch (LinkageError loggingIsBroken) {
      print(level, message, cause);
    }
  }

  /** Writes a message about a pool, and ignores what the logger throws. */
  static void writeQuietly(Level level, PoolTraits pool, String rest, @Nullable Throwable cause) {
    try {
      write(level, pool.label() + " " + rest, cause);
    } catch (Throwable fromLogger) {
      // There is nobody left to tell, and the pool must go on.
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
