package dev.millrace.soak;

import java.util.concurrent.atomic.AtomicReference;

/** Keeps the first fault that any thread finds. Throwing it would only look like a failed task. */
final class Faults {
  private static final AtomicReference<Throwable> FIRST = new AtomicReference<>();

  /** At any other time, a full heap means a leak and a full stack a runaway recursion. */
  private static volatile boolean shortageExpected;

  private Faults() {}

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
    if (!(shortageExpected && isShortage(thrown)) && !Planned.is(thrown)) {
      report(thrown);
    }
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
