package dev.millrace.agent.guest;

import static dev.millrace.agent.support.PrivateFields.field;
import static dev.millrace.agent.support.PrivateFields.nested;

import java.lang.invoke.VarHandle;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Finds the future behind a task that {@code CompletableFuture} gives to an executor. A pool asks
 * this of every task, so each test is against a constant.
 */
final class StageTasks {
  private static final Class<?> SUPPLY = nested(CompletableFuture.class, "AsyncSupply");
  private static final Class<?> RUN = nested(CompletableFuture.class, "AsyncRun");
  private static final Class<?> STAGE = nested(CompletableFuture.class, "UniCompletion");
  private static final VarHandle OF_SUPPLY = field(SUPPLY, "dep");
  private static final VarHandle OF_RUN = field(RUN, "dep");
  private static final VarHandle OF_STAGE = field(STAGE, "dep");

  private StageTasks() {}

  /** Returns the future that one of the JDK's tasks has yet to complete, or else null. */
  static @Nullable CompletableFuture<?> futureOf(Object task) {
    if (SUPPLY.isInstance(task)) {
      return (CompletableFuture<?>) OF_SUPPLY.get(task);
    }
    if (RUN.isInstance(task)) {
      return (CompletableFuture<?>) OF_RUN.get(task);
    }
    CompletableFuture<?> future =
        STAGE.isInstance(task) ? (CompletableFuture<?>) OF_STAGE.get(task) : null;
    // The JDK's own subclass is a bare CompletionStage, which throws if it is asked anything.
    return future != null && isJdksOwn(future) ? null : future;
  }

  /** Returns whether an object is of one of the classes inside {@code CompletableFuture}. */
  static boolean isJdksOwn(Object value) {
    return value.getClass().getName().startsWith("java.util.concurrent.CompletableFuture$");
  }
}
