package dev.millrace.agent.hooks;

import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Shows the application's own Millrace the inside of a {@code CompletableFuture}. Core finds the
 * static methods by reflection, and may be of any version, so their names and types must stay. The
 * functions that they return never throw.
 */
public abstract class MillraceAgentHooks {
  /** Set once, before {@code main} runs. */
  @SuppressWarnings("NullAway.Init")
  public static MillraceAgentHooks installed;

  protected MillraceAgentHooks() {}

  /** Gives the future that one of the JDK's tasks has yet to complete. For any other, null. */
  public static Function<Object, @Nullable CompletableFuture<?>> stages() {
    return installed.started()::futureOf;
  }

  /** Gives what a future's own task has thrown, or null. That does not collect the failure. */
  public static Function<CompletableFuture<?>, @Nullable Throwable> failures() {
    return installed.started()::thrownBy;
  }

  /**
   * Runs an action once that failure has been collected, on the thread that collects it, or at once
   * if it has been. The action is held weakly.
   */
  public static BiConsumer<CompletableFuture<?>, Runnable> whenCollected() {
    return installed.started()::onCollection;
  }

  /** Returns this object once it can answer, and throws if it never will. */
  protected abstract MillraceAgentHooks started();

  protected abstract @Nullable CompletableFuture<?> futureOf(Object task);

  protected abstract @Nullable Throwable thrownBy(CompletableFuture<?> future);

  protected abstract void onCollection(CompletableFuture<?> future, Runnable action);

  /** A future has failed. {@code input} is the result of the stage before it, if that is known. */
  public abstract void failed(CompletableFuture<?> future, @Nullable Object input);

  /** A future's result, as the JDK stores it, goes to a caller, or to the given callback. */
  public abstract void collected(@Nullable Object result, @Nullable Object callback);

  /** A future's result, if it has one, goes to a caller or a callback. */
  public abstract void collectedFrom(@Nullable CompletableFuture<?> future);
}
