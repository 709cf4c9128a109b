package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.support.Text;
import java.lang.System.Logger.Level;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One pool's warnings. Of each topic, the first five in ten seconds are written in full. The rest
 * are counted, and the counts are written later, so that a burst of warnings cannot fill a disk or
 * hide another topic.
 *
 * <p>Logging a warning never throws. If heap or stack is short, one warning is deferred, without
 * allocating, until a later tick; further warnings are only counted meanwhile.
 *
 * <p>Invariant: while {@link #hasUnwritten} is true, the pool's ticks and the exit hook have been
 * requested. The monitor guards all mutable state, and is never held while writing.
 */
@SuppressWarnings("EnumOrdinal") // Arrays by topic, so that counting allocates nothing.
public final class PoolLog {
  private static final int SHOWN_PER_WINDOW = 5;
  private static final long WINDOW_NANOS = 10_000_000_000L;
  private static final Topic[] TOPICS = Topic.values();

  /** The kinds of warning, each with the words that follow "N more". */
  public enum Topic {
    FAILED("tasks failed"),
    UNREAD("futures hold a failure that nobody has read"),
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
  private final Maintenance maintenance;

  // By topic.
  private final long[] windowStart = new long[TOPICS.length];
  private final byte[] shown = new byte[TOPICS.length];
  private final long[] suppressed = new long[TOPICS.length];

  /** When the oldest of the warnings counted in {@code suppressed} occurred. */
  private long suppressedSince;

  /** The deferred warning's {@code String} or {@code Supplier}. */
  private @Nullable Object deferredMessage;

  private @Nullable Throwable deferredCause;

  /** The number of writes in progress, for which the exit hook waits. */
  private volatile int writing;

  public PoolLog(PoolTraits traits, Maintenance maintenance) {
    this.traits = traits;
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

  /** Logs what an operator did, which is never suppressed. */
  public void info(String message) {
    LogSink.writeQuietly(Level.INFO, traits, message, null);
  }

  private void report(Topic topic, Object message, @Nullable Throwable cause) {
    try {
      if (hasStackToWrite() && hasHeapToWrite()) {
        if (!mayShow(topic.ordinal())) {
          suppress(topic, 1);
          return;
        }
        if (tryWrite(" ", message, cause)) {
          return;
        }
      }
    } catch (VirtualMachineError noRoom) {
      // The warning is deferred or counted below.
    }
    if (!defer(message, cause)) {
      suppress(topic, 1);
    }
  }

  private synchronized boolean mayShow(int topic) {
    long now = System.nanoTime();
    if (shown[topic] == 0 || now - windowStart[topic] >= WINDOW_NANOS) {
      windowStart[topic] = now;
      shown[topic] = 0;
    }
    if (shown[topic] == SHOWN_PER_WINDOW) {
      return false;
    }
    shown[topic]++;
    return true;
  }

  /** Stores a warning for the next flush. Returns false if another is already stored. */
  private boolean defer(Object message, @Nullable Throwable cause) {
    synchronized (this) {
      if (deferredMessage != null) {
        return false;
      }
      deferredMessage = message;
      deferredCause = cause;
    }
    flushLater();
    return true;
  }

  /** Counts events that get no warning of their own. */
  void suppress(Topic topic, long events) {
    synchronized (this) {
      if (!hasCounts()) {
        suppressedSince = System.nanoTime();
      }
      suppressed[topic.ordinal()] += events;
    }
    flushLater();
  }

  /** Asks a later tick, or the exit hook, to write what the caller has left unwritten. */
  public void flushLater() {
    try {
      maintenance.requestFlushAtExit();
      // Loaded now, since a launcher such as exec:java closes our class loader before the exit.
      Class<?>[] unused = {LogSink.class, Text.class};
    } catch (Throwable noRoom) {
      // The next tick calls this again.
    }
  }

  synchronized boolean hasUnwritten() {
    return deferredMessage != null || writing > 0 || hasCounts();
  }

  /** Returns whether {@code flush(false)} has anything to write. */
  public synchronized boolean isFlushDue() {
    return deferredMessage != null || areCountsDue();
  }

  private synchronized boolean areCountsDue() {
    return hasCounts() && System.nanoTime() - suppressedSince >= WINDOW_NANOS;
  }

  private boolean hasCounts() {
    for (long count : suppressed) {
      if (count > 0) {
        return true;
      }
    }
    return false;
  }

  /** Writes the deferred warning, and the counts if they are 10 s old or {@code all} is set. */
  public void flush(boolean all) {
    if (!hasUnwritten() || !hasHeapToWrite()) {
      return;
    }
    Object message;
    Throwable cause;
    synchronized (this) {
      message = deferredMessage;
      cause = deferredCause;
      deferredMessage = null;
      deferredCause = null;
    }
    if (message != null && !tryWrite(" ", message, cause) && isHeapShort()) {
      defer(message, cause);
    }
    if (all || areCountsDue()) {
      for (Topic topic : TOPICS) {
        writeCount(topic);
      }
    }
  }

  /** Flushes everything, perhaps on a user's thread. If the stack is short, a tick does it. */
  public void flushAtTermination() {
    if (hasUnwritten() && hasStackToWrite()) {
      flush(true);
    }
  }

  private void writeCount(Topic topic) {
    long count;
    String text;
    synchronized (this) {
      count = suppressed[topic.ordinal()];
      if (count == 0) {
        return;
      }
      text = count + " more " + topic.summary + ", and are not shown here."; // This may throw.
      suppressed[topic.ordinal()] = 0;
    }
    if (!tryWrite(": ", text, null) && (isHeapShort() || !StackGuard.hasRoomToStartSubsystem())) {
      suppress(topic, count);
    }
  }

  /** If a write fails although there is room, it is the logger's own fault and would fail again. */
  private static boolean isHeapShort() {
    return !HeapGuard.hasRoomToStartSubsystem();
  }

  /** Waits for what other threads are writing, which the JVM's exit would cut off. */
  void awaitWrites() {
    while (writing > 0) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  /** A failed first use breaks the logging system permanently, so it needs ample heap. */
  private static boolean hasHeapToWrite() {
    return LogSink.isStarted() || !isHeapShort();
  }

  /** A flush on a helper thread skips this check, which a small {@code -Xss} would always fail. */
  private static boolean hasStackToWrite() {
    return LogSink.isStarted() || StackGuard.hasRoomToStartSubsystem();
  }

  /** Returns false if there was no heap or stack, so that another attempt may succeed. */
  private boolean tryWrite(String separator, Object message, @Nullable Throwable cause) {
    synchronized (this) {
      writing++;
    }
    try {
      flushLater(); // Starting the logging system is slow, and the JVM may exit meanwhile.
      Object text = message instanceof Supplier<?> lazy ? lazy.get() : message;
      LogSink.write(Level.WARNING, traits.label() + separator + text, cause);
      return true;
    } catch (VirtualMachineError noRoom) {
      return false;
    } catch (Throwable fromLogger) {
      return true; // A failure of the logger cannot be reported, and is not retried.
    } finally {
      synchronized (this) { // Not an atomic, whose method could overflow the stack.
        writing--;
      }
    }
  }
}
