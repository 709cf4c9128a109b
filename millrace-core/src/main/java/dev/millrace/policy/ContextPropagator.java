package dev.millrace.policy;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Carries thread-bound state, such as a trace or a log context, from a submitter to its task.
 *
 * <p>The pool calls {@link #capture} on the submitting thread. Whichever thread runs the task
 * installs the snapshot first and closes the scope afterwards, also when the task throws.
 */
@FunctionalInterface
@SuppressWarnings("exports") // JSpecify: see module-info.
public interface ContextPropagator {
  /** Returns the calling thread's state. If this throws, the task is not accepted. */
  Snapshot capture();

  /** Returns a propagator of one thread-local. A null value counts as no value. */
  static <T extends @Nullable Object> ContextPropagator of(ThreadLocal<T> local) {
    Objects.requireNonNull(local, "local");
    return () -> {
      T captured = local.get();
      return () -> {
        T previous = local.get();
        assign(local, captured);
        return () -> assign(local, previous);
      };
    };
  }

  private static <T extends @Nullable Object> void assign(ThreadLocal<T> local, T value) {
    if (value == null) {
      local.remove();
    } else {
      local.set(value);
    }
  }

  /** One submitter's state at one moment. */
  @FunctionalInterface
  interface Snapshot {
    /** Puts the state on the calling thread. If this throws, the task fails without running. */
    Scope install();
  }

  /** The time during which a snapshot is installed. */
  @FunctionalInterface
  interface Scope extends AutoCloseable {
    /** Puts back what the thread had before. */
    @Override
    void close();
  }
}
