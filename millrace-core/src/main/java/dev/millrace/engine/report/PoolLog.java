package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.helper.JvmExit;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import java.lang.System.Logger.Level;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One pool's warnings. Of each topic, the first few in a window are written in full and the rest
 * are counted, so that a storm cannot fill a disk or bury another topic.
 *
 * <p>It never throws. A warning for which there is no heap or stack is kept, without allocating,
 * and written after a later tick; further ones are counted meanwhile.
 *
 * <p>Invariant: while there is a count, a kept warning or an unread failure to write, maintenance
 * is on and this log is known to the {@link ExitHook}. The monitor guards the arrays and the kept
 * warning, and is never held while writing.
 */
@SuppressWarnings("EnumOrdinal") // Arrays by topic, so that counting allocates nothing.
public final class PoolLog {
  private static final int SHOWN_PER_WINDOW = 5;
  private static final long WINDOW_NANOS = 10_000_000_000L;

  /** How long a terminated pool holds a count back, and with it the housekeeper. */
  private static final long TERMINATED_NANOS = 1_000_000_000L;

  /**
   * How long anything is held back once the JVM is exiting: enough for a waiter to read a failure.
   */
  private static final long EXITING_NANOS = 100_000_000L;

  /** The kinds of warning, each with the words that follow "N more". */
  public enum Topic {
    FAILED("tasks failed"),
    UNREAD("failures are not yet collected"),
    PERIODIC_STOPPED("periodic tasks failed and will not run again"),
    TIMED_OUT("tasks timed out"),
    RAN_LATE("tasks ran late"),
    DROPPED_FUTURE("tasks were dropped and their futures cancelled"),
    DROPPED_TASK("tasks were dropped"),
    USER_CODE("exceptions came from hooks, listeners or handlers"),
    THREADS("times it could not start a thread or interrupt one"),
    STALL("times it stalled"),
    SETTINGS("warnings about its settings"),
    SHUTDOWN("times it cancelled timers");

    private final String summary;

    Topic(String summary) {
      this.summary = summary;
    }
  }

  private final PoolTraits traits;
  private final RunState state;
  private final Maintenance maintenance;
  private final Topic[] topics = Topic.values();

  // By topic. A window is open while its topic has shown or suppressed anything.
  private final long[] windowStart = new long[topics.length];
  private final byte[] shown = new byte[topics.length];
  private final long[] suppressed = new long[topics.length];

  /** The kept warning's {@code String} or {@code Supplier}. Written under the monitor. */
  private volatile @Nullable Object keptMessage;

  private @Nullable Throwable keptCause;

  /** The writes under way, for which the exit hook waits. Written under the monitor. */
  private volatile int writing;

  /** Whether the exit hook has this log. Written under the monitor. */
  private volatile boolean pending;

  /** When it became pending, or last wrote its counts early. */
  private volatile long pendingSince;

  /** Known from the first that is recorded. */
  private volatile @Nullable UnreadFailures unread;

  public PoolLog(PoolTraits traits, RunState state, Maintenance maintenance) {
    this.traits = traits;
    this.state = state;
    this.maintenance = maintenance;
  }

  public void warn(Topic topic, String message) {
    try {
      report(topic, message, null);
    } catch (Throwable noStack) {
      // Not even a call was possible.
    }
  }

  /** Logs a message, which follows the pool's name as the rest of a sentence. */
  public void warn(Topic topic, Supplier<String> message, @Nullable Throwable cause) {
    try {
      report(topic, message, cause);
    } catch (Throwable noStack) {
      // Not even a call was possible.
    }
  }

  private void report(Topic topic, Object message, @Nullable Throwable cause) {
    if (!tryReport(topic, message, cause) && !keep(message, cause)) {
      suppress(topic, 1);
    }
    updateExitHook();
  }

  /** Returns false if there was no heap or stack to write the warning. */
  private boolean tryReport(Topic topic, Object message, @Nullable Throwable cause) {
    try {
      if (!hasHeadroom(true)) {
        return false;
      }
      writeCount(topic, false);
      if (mayShow(topic)) {
        write(message, cause);
      } else {
        suppress(topic, 1);
      }
      return true;
    } catch (VirtualMachineError noRoom) {
      return false;
    }
  }

  /** A helper thread skips the stack check, which a small {@code -Xss} would always fail. */
  private static boolean hasHeadroom(boolean stackMayBeDeep) {
    return LogSink.isStarted()
        || ((!stackMayBeDeep || StackGuard.hasRoomToStartSubsystem())
            && HeapGuard.hasRoomToStartSubsystem());
  }

  /** Logs what an operator did, which is never suppressed. */
  public void info(String message) {
    write(Level.INFO, () -> traits.label() + " " + message, null);
  }

  /** Counts events of which there is no detail. */
  void suppress(Topic topic, long events) {
    synchronized (this) {
      suppressed[openWindow(topic)] += events;
    }
    flushLater();
  }

  private synchronized boolean mayShow(Topic topic) {
    int index = openWindow(topic);
    if (shown[index] == SHOWN_PER_WINDOW) {
      return false;
    }
    shown[index]++;
    return true;
  }

  private int openWindow(Topic topic) {
    int index = topic.ordinal();
    if (shown[index] == 0 && suppressed[index] == 0) {
      windowStart[index] = System.nanoTime();
    }
    return index;
  }

  private synchronized boolean keep(Object message, @Nullable Throwable cause) {
    if (keptMessage != null) {
      return false;
    }
    keptCause = cause;
    keptMessage = message;
    return true;
  }

  // What is written later

  /** Has failures that nobody reads written in time, and before the JVM exits. */
  void flushLater(UnreadFailures failures) {
    unread = failures;
    flushLater();
  }

  /**
   * Has the housekeeper, or else the exit hook, write what the caller has just left pending. The
   * caller publishes and then reads {@link #pending}; {@link #updateExitHook} does the reverse.
   */
  private void flushLater() {
    try {
      try {
        if (!pending) {
          register();
        }
      } finally {
        maintenance.request();
      }
    } catch (Throwable noRoom) {
      // The next tick registers, or else the next call.
    }
  }

  private synchronized void register() {
    if (!pending) {
      pendingSince = System.nanoTime();
      ExitHook.add(this);
      pending = true;
    }
  }

  /** Leaves the exit hook if all is written, and otherwise makes sure that it will be. */
  private void updateExitHook() {
    if (pending && !hasUnwritten()) {
      synchronized (this) {
        ExitHook.remove(this);
        pending = false;
      }
    }
    if (hasUnwritten()) {
      flushLater();
    }
  }

  private boolean hasUnwritten() {
    UnreadFailures failures = unread;
    return keptMessage != null
        || hasCountOlderThan(0)
        || (failures != null && !failures.isEmpty())
        || writing > 0;
  }

  public boolean needsTicks() {
    return pending || hasUnwritten();
  }

  /** Leaves the exit hook if all is written. Returns whether {@link #flush} has work to do. */
  public boolean tick() {
    updateExitHook();
    return pending && (keptMessage != null || hasCountOlderThan(WINDOW_NANOS) || isDueEarly());
  }

  private synchronized boolean hasCountOlderThan(long nanos) {
    for (int i = 0; i < suppressed.length; i++) {
      if (suppressed[i] > 0 && System.nanoTime() - windowStart[i] >= nanos) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether the pool or the JVM is ending, and so cannot wait for the window's end. */
  private boolean isDueEarly() {
    long waited = pending ? System.nanoTime() - pendingSince : 0;
    return (waited >= TERMINATED_NANOS && state.isTerminated())
        || (waited >= EXITING_NANOS && JvmExit.isUnderWay());
  }

  /** Writes what is due, or all. */
  public void flush(boolean all) {
    flush(all, all); // Only at termination can the caller be the user's thread.
  }

  private void flush(boolean all, boolean stackMayBeDeep) {
    try {
      if (hasUnwritten() && hasHeadroom(stackMayBeDeep)) {
        boolean early = all || isDueEarly();
        if (early) {
          pendingSince = System.nanoTime();
          UnreadFailures failures = unread;
          if (failures != null && JvmExit.isUnderWay()) {
            failures.report(true);
          }
        }
        writeKept();
        for (Topic topic : topics) {
          writeCount(topic, early);
        }
      }
      updateExitHook();
    } catch (Throwable noRoom) {
      // What is left is still pending.
    }
  }

  /** Writes all, and waits for what other threads are writing: the JVM would cut them off. */
  void flushAtExit() {
    flush(true, false);
    while (writing > 0) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  private void writeKept() {
    Object message;
    Throwable cause;
    synchronized (this) {
      message = keptMessage;
      cause = keptCause;
      keptMessage = null;
      keptCause = null;
    }
    if (message != null) {
      try {
        write(message, cause);
      } catch (VirtualMachineError failure) {
        // With room to spare it is the logger's own fault, and would happen again.
        if (!HeapGuard.hasRoomToStartSubsystem()) {
          keep(message, cause);
        }
      }
    }
  }

  /** Ends the topic's window if it is over, and writes its count then, or early. */
  private void writeCount(Topic topic, boolean early) {
    long count = takeCount(topic.ordinal(), early);
    if (count > 0) {
      try {
        writeLine(": " + count + " more " + topic.summary + ", and are not shown here.", null);
      } catch (VirtualMachineError failure) {
        if (!HeapGuard.hasRoomToStartSubsystem() || !StackGuard.hasRoomToStartSubsystem()) {
          suppress(topic, count);
        }
      }
    }
  }

  private synchronized long takeCount(int index, boolean early) {
    boolean over = System.nanoTime() - windowStart[index] >= WINDOW_NANOS;
    long count = over || early ? suppressed[index] : 0;
    suppressed[index] -= count;
    if (over) {
      shown[index] = 0;
    }
    return count;
  }

  private void write(Object message, @Nullable Throwable cause) {
    writeLine(" " + (message instanceof Supplier<?> lazy ? lazy.get() : message), cause);
  }

  /** Throws only a {@link VirtualMachineError}, after which another attempt may succeed. */
  private void writeLine(String rest, @Nullable Throwable cause) {
    synchronized (this) {
      writing++;
    }
    try {
      register(); // Starting the logging system is slow, and the JVM may exit meanwhile.
      LogSink.write(Level.WARNING, traits.label() + rest, cause);
    } catch (VirtualMachineError noRoom) {
      throw noRoom;
    } catch (Throwable fromLogger) {
      // There is nobody left to tell, and the pool must go on.
    } finally {
      synchronized (this) { // Not an atomic, whose method could overflow the stack.
        writing--;
      }
    }
  }

  static void write(Level level, Supplier<String> message, @Nullable Throwable cause) {
    try {
      LogSink.write(level, message.get(), cause);
    } catch (Throwable fromLogger) {
      // There is nobody left to tell, and the pool must go on.
    }
  }
}
