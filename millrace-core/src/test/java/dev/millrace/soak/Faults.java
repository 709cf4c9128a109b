package dev.millrace.soak;

import java.util.concurrent.atomic.AtomicReference;

/** Keeps the first fault that any thread finds. Throwing it would only look like a failed task. */
final class Faults {
  private static final AtomicReference<Throwable> FIRST = new AtomicReference<>();

  private Faults() {}

  static void report(Throwable fault) {
    FIRST.compareAndSet(null, fault);
  }

  static void report(String what, Object where) {
    report(new AssertionError(what + ": " + where));
  }

  /** Reports the exception unless the soak threw it on purpose. */
  static void reportUnlessPlanned(Throwable thrown) {
    if (!Planned.is(thrown)) {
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
