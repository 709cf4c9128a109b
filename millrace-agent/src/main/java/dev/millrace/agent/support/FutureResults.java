package dev.millrace.agent.support;

import java.lang.invoke.VarHandle;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Reads a {@code CompletableFuture}'s result as the JDK stores it: a value, or a box that holds an
 * exception. No method of the future is called, so nothing counts as collected.
 */
public final class FutureResults {
  private static final VarHandle RESULT = PrivateFields.field(CompletableFuture.class, "result");
  private static final Class<?> BOX = PrivateFields.nested(CompletableFuture.class, "AltResult");
  private static final VarHandle EXCEPTION = PrivateFields.field(BOX, "ex");

  private FutureResults() {}

  /** Returns null while the future is pending. */
  public static @Nullable Object of(CompletableFuture<?> future) {
    return (Object) RESULT.getVolatile(future);
  }

  /** Returns the exception if a result is the box of one, and otherwise null. */
  public static @Nullable Throwable exceptionIn(@Nullable Object result) {
    return BOX.isInstance(result) ? (Throwable) EXCEPTION.get(result) : null;
  }

  /** A stage wraps what its function throws. Any other cause is a cancellation or a time-out. */
  public static @Nullable Throwable thrownIn(@Nullable Object result) {
    if (exceptionIn(result) instanceof CompletionException wrapper) {
      return wrapper.getCause() != null ? wrapper.getCause() : wrapper;
    }
    return null;
  }
}
