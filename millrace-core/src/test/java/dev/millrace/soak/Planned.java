package dev.millrace.soak;

/** The failures that the soak causes on purpose. They carry no stack, so they cost little. */
@SuppressWarnings("StaticAssignmentOfThrowable") // Immutable, and told apart by identity.
final class Planned {
  static final RuntimeException TASK = new Failure("a task throws");
  static final RuntimeException VETO = new Failure("beforeExecute or a context's install throws");
  static final RuntimeException CALLBACK = new Failure("a hook or a listener throws");
  static final Error NO_THREAD = new OutOfMemoryError("a thread cannot be started");

  private Planned() {}

  static boolean is(Throwable thrown) {
    return thrown instanceof Failure || thrown.equals(NO_THREAD);
  }

  @SuppressWarnings("serial") // Never serialized.
  private static final class Failure extends RuntimeException {
    Failure(String message) {
      super(message, null, false, false);
    }
  }
}
