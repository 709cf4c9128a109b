package dev.millrace.engine;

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
 * <p>Invariant: while there is a count, a kept warning or an uncollected failure to write, the pool
 * is watched and this log is known to the {@link ExitHook}. The monitor guards the arrays and the
 * kept warning, and is never held while writing.
 */
@SuppressWarnings("EnumOrdinal") // Arrays by topic, so that counting allocates nothing.
final class PoolLog {
  private static final int SHOWN_PER_WINDOW = 5;
  private static final long WINDOW_NANOS = 10_000_000_000L;

  /** How long a terminated pool holds a count back, and with it the housekeeper. */
  private static final long TERMINATED_NANOS = 1_000_000_000L;

  /** How long anything is held back once the JVM is exiting: enough for a waiter to collect. */
  private static final long EXITING_NANOS = 100_000_000L;

  /** The kinds of warning, each with the words that follow "N more". */
  enum Topic {
    FAILED("tasks failed"),
    UNCOLLECTED("failures are not yet collected"),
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

  private final Engine engine;
  private final Topic[] topics = Topic.values();

  // By topic. A window is open while its topic has shown or held back anything.
  private final long[] windowStart = new long[topics.length];
  private final byte[] shown = new byte[topics.length];
  private final long[] heldBack = new long[topics.length];

  /** The kept warning's {@code String} or {@code Supplier}. Written under the monitor. */
  private volatile @Nullable Object keptPredicate;

  private @Nullable Throwable keptCause;

  /** The writes under way, for which the exit hook waits. Written under the monitor. */
  private volatile int writing;

  /** Whether the exit hook has this log. Written under the monitor. */
  private volatile boolean pending;

  /** When it became pending, or last wrote its counts early. */
  private volatile long pendingSince;

  PoolLog(Engine engine) {
    this.engine = engine;
  }

  void warn(Topic topic, String predicate) {
    try {
      report(topic, predicate, null);
    } catch (Throwable noStack) {
      // Not even a call was possible.
    }
  }

  /** Logs a sentence whose subject is the pool. */
  void warn(Topic topic, Supplier<String> predicate, @Nullable Throwable cause) {
    try {
      report(topic, predicate, cause);
    } catch (Throwable noStack) {
      // Not even a call was possible.
    }
  }

  private void report(Topic topic, Object predicate, @Nullable Throwable cause) {
    if (!tryReport(topic, predicate, cause) && !keep(predicate, cause)) {
      holdBack(topic, 1);
    }
    updateExitHook();
  }

  /** Returns false if there was no heap or stack to write the warning. */
  private boolean tryReport(Topic topic, Object predicate, @Nullable Throwable cause) {
    try {
      if (!hasHeadroom(true)) {
        return false;
      }
      writeCount(topic, false);
      if (mayShow(topic)) {
        write(predicate, cause);
      } else {
        holdBack(topic, 1);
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

  /** Logs what an operator did, which is never held back. */
  void info(String predicate) {
    write(Level.INFO, () -> engine.label() + " " + predicate, null);
  }

  /** Counts events of which there is no detail. */
  void holdBack(Topic topic, long events) {
    synchronized (this) {
      heldBack[openWindow(topic)] += events;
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
    if (shown[index] == 0 && heldBack[index] == 0) {
      windowStart[index] = System.nanoTime();
    }
    return index;
  }

  private synchronized boolean keep(Object predicate, @Nullable Throwable cause) {
    if (keptPredicate != null) {
      return false;
    }
    keptCause = cause;
    keptPredicate = predicate;
    return true;
  }

  // What is written later

  /**
   * Has the housekeeper, or else the exit hook, write what the caller has just left pending. The
   * caller publishes and then reads {@link #pending}; {@link #updateExitHook} does the reverse.
   */
  void flushLater() {
    try {
      try {
        if (!pending) {
          register();
        }
      } finally {
        engine.watch.ensureWatched();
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
    return keptPredicate != null
        || hasCountOlderThan(0)
        || !engine.failures.uncollected.isEmpty()
        || writing > 0;
  }

  /** Returns whether the housekeeper must go on calling {@link #tick}. */
  boolean holdsAnyBack() {
    return pending || hasUnwritten();
  }

  /** Leaves the exit hook if all is written. Returns whether {@link #flush} has work to do. */
  boolean tick() {
    updateExitHook();
    return pending && (keptPredicate != null || hasCountOlderThan(WINDOW_NANOS) || isDueEarly());
  }

  private synchronized boolean hasCountOlderThan(long nanos) {
    for (int i = 0; i < heldBack.length; i++) {
      if (heldBack[i] > 0 && System.nanoTime() - windowStart[i] >= nanos) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether the pool or the JVM is ending, and so cannot wait for the window's end. */
  private boolean isDueEarly() {
    long waited = pending ? System.nanoTime() - pendingSince : 0;
    return (waited >= TERMINATED_NANOS && engine.lifecycle.isTerminated())
        || (waited >= EXITING_NANOS && JvmExit.isUnderWay());
  }

  /** Writes what is due, or all. */
  void flush(boolean all) {
    flush(all, all); // Only at termination can the caller be the user's thread.
  }

  private void flush(boolean all, boolean stackMayBeDeep) {
    try {
      if (hasUnwritten() && hasHeadroom(stackMayBeDeep)) {
        boolean early = all || isDueEarly();
        if (early) {
          pendingSince = System.nanoTime();
          if (JvmExit.isUnderWay()) {
            engine.failures.uncollected.log(true);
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
    Object predicate;
    Throwable cause;
    synchronized (this) {
      predicate = keptPredicate;
      cause = keptCause;
      keptPredicate = null;
      keptCause = null;
    }
    if (predicate != null) {
      try {
        write(predicate, cause);
      } catch (VirtualMachineError failure) {
        // With room to spare it is the logger's own fault, and would happen again.
        if (!HeapGuard.hasRoomToStartSubsystem()) {
          keep(predicate, cause);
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
          holdBack(topic, count);
        }
      }
    }
  }

  private synchronized long takeCount(int index, boolean early) {
    boolean over = System.nanoTime() - windowStart[index] >= WINDOW_NANOS;
    long count = over || early ? heldBack[index] : 0;
    heldBack[index] -= count;
    if (over) {
      shown[index] = 0;
    }
    return count;
  }

  private void write(Object predicate, @Nullable Throwable cause) {
    writeLine(" " + (predicate instanceof Supplier<?> lazy ? lazy.get() : predicate), cause);
  }

  /** Throws only a {@link VirtualMachineError}, after which another attempt may succeed. */
  private void writeLine(String rest, @Nullable Throwable cause) {
    synchronized (this) {
      writing++;
    }
    try {
      register(); // Starting the logging system is slow, and the JVM may exit meanwhile.
      LogSink.write(Level.WARNING, engine.label() + rest, cause);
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
