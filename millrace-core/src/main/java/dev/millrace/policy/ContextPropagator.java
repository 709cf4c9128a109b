package dev.millrace.policy;

import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries thread-bound state, such as a trace or a log context, from a submitter to its task.
 *
 * <p>The pool calls {@link #capture} on the submitting thread. Whichever thread runs the task
 * installs the snapshot first and closes the scope afterwards, also when the task throws. State
 * that can only be bound around a call, such as a {@code ScopedValue}, needs {@link #wrapping}.
 *
 * <pre>{@code
 * ThreadLocal<String> tenant = new ThreadLocal<>();
 * try (MillraceExecutor pool =
 *     MillraceExecutor.builder("orders").context(ContextPropagator.of(tenant)).build()) {
 *   tenant.set("acme");
 *   pool.execute(() -> System.out.println(tenant.get())); // acme
 * }
 * }</pre>
 */
@FunctionalInterface
@SuppressWarnings("exports") // JSpecify: see module-info.
public interface ContextPropagator {
  /** {@return the calling thread's state} If this throws, the task is not accepted. */
  Snapshot capture();

  /**
   * Creates a propagator of one thread-local.
   *
   * @param <T> the type of its value
   * @param local each task sees the value that its submitter had; null counts as no value
   * @return the propagator
   */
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

  /**
   * Creates a propagator that wraps each task's run. For a {@code ScopedValue}, on Java 25:
   *
   * <pre>{@code
   * ScopedValue<String> user = ScopedValue.newInstance();
   * ContextPropagator propagator =
   *     ContextPropagator.wrapping(
   *         () -> user.isBound() ? ScopedValue.where(user, user.get())::run : Runnable::run);
   * }</pre>
   *
   * @param capture called on the submitting thread. It returns the wrapper, which is called as
   *     {@link Snapshot#run} is.
   * @return the propagator
   */
  static ContextPropagator wrapping(Supplier<? extends Consumer<Runnable>> capture) {
    Objects.requireNonNull(capture, "capture");
    return () -> {
      Consumer<Runnable> wrapper =
          Objects.requireNonNull(capture.get(), "A context propagator captured null");
      return new Snapshot() {
        @Override
        public Scope install() {
          return () -> {};
        }

        @Override
        public void run(Runnable task) {
          wrapper.accept(task);
        }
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
    /**
     * Puts the state on the calling thread. If this throws, the task fails without running.
     *
     * @return a scope that the same thread closes after the task
     */
    Scope install();

    /**
     * Runs the task, after {@link #install}. An override must call {@code task.run()} once, on this
     * thread. If it throws or returns before that, the task fails without running.
     *
     * @param task runs the submitted task; it need not be the object that was submitted
     */
    default void run(Runnable task) {
      task.run();
    }
  }

  /** The time during which a snapshot is installed. */
  @FunctionalInterface
  interface Scope extends AutoCloseable {
    /** Puts back what the thread had before. */
    @Override
    void close();
  }
}
