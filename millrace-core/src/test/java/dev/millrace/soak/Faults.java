package dev.millrace.soak;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;

/** Keeps the first fault that any thread finds. Throwing it would only look like a failed task. */
final class Faults {
  private static final AtomicReference<Throwable> FIRST = new AtomicReference<>();

  /** At any other time, a full heap means a leak and a full stack a runaway recursion. */
  private static volatile boolean shortageExpected;

  /** How the log's messages begin for the pools that live only during a shortage. */
  private static final List<String> STARVED = new CopyOnWriteArrayList<>();

  private Faults() {}

  /** A pool that terminates on a full heap logs its failures later, when the shortage is over. */
  static void expectShortageInLogOf(String pool) {
    STARVED.add("Pool \"" + pool + "\"");
  }

  static void expectShortage(boolean expected) {
    shortageExpected = expected;
    isShortage(new Error()); // Resolves its classes while there is memory.
  }

  private static boolean isShortage(Throwable thrown) {
    return thrown instanceof OutOfMemoryError
        || thrown instanceof StackOverflowError
        || (thrown.getCause() != null && isShortage(thrown.getCause()));
  }

  static void report(Throwable fault) {
    FIRST.compareAndSet(null, fault);
  }

  static void report(String what, Object where) {
    report(new AssertionError(what + ": " + where));
  }

  /** Reports the exception unless the soak threw it on purpose. */
  static void reportUnlessPlanned(Throwable thrown) {
    if (!isPlanned(thrown)) {
      report(thrown);
    }
  }

  /** Reports what a pool has logged, unless the soak caused it. The audits judge time-outs. */
  static void reportLogged(String message, Throwable thrown) {
    if (thrown == null
        || thrown instanceof TimeoutException
        || isPlanned(thrown)
        || (isShortage(thrown) && STARVED.stream().anyMatch(message::startsWith))) {
      return;
    }
    try {
      report(new AssertionError("The log says: " + message, thrown));
    } catch (VirtualMachineError noHeapOrStack) {
      report(thrown);
    }
  }

  private static boolean isPlanned(Throwable thrown) {
    return (shortageExpected && isShortage(thrown)) || Planned.is(thrown);
  }

  /** Returns the first fault, or null. */
  static Throwable first() {
    return FIRST.get();
  }

  static void check(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise);
    }
  }
}
