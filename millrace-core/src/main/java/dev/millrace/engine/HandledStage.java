package dev.millrace.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A {@link CompletableFuture} that knows when a handler of its failure is attached. The handlers
 * that lead to a second stage are in {@link JoiningStage}.
 */
abstract class HandledStage<T extends @Nullable Object> extends CompletableFuture<T> {
  /** Called when somebody has seen its failure, or has arranged to see any. */
  abstract void collectsFailure();

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> handle(
      BiFunction<? super T, Throwable, ? extends U> handler) {
    collectsFailure();
    return super.handle(handler);
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> handleAsync(
      BiFunction<? super T, Throwable, ? extends U> handler) {
    collectsFailure();
    return super.handleAsync(handler);
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> handleAsync(
      BiFunction<? super T, Throwable, ? extends U> handler, Executor executor) {
    collectsFailure();
    return super.handleAsync(handler, executor);
  }

  @Override
  public CompletableFuture<T> whenComplete(BiConsumer<? super T, ? super Throwable> handler) {
    collectsFailure();
    return super.whenComplete(handler);
  }

  @Override
  public CompletableFuture<T> whenCompleteAsync(BiConsumer<? super T, ? super Throwable> handler) {
    collectsFailure();
    return super.whenCompleteAsync(handler);
  }

  @Override
  public CompletableFuture<T> whenCompleteAsync(
      BiConsumer<? super T, ? super Throwable> handler, Executor executor) {
    collectsFailure();
    return super.whenCompleteAsync(handler, executor);
  }

  @Override
  public CompletableFuture<T> exceptionally(Function<Throwable, ? extends T> handler) {
    collectsFailure();
    return super.exceptionally(handler);
  }

  @Override
  public CompletableFuture<T> exceptionallyAsync(Function<Throwable, ? extends T> handler) {
    collectsFailure();
    return super.exceptionallyAsync(handler);
  }

  @Override
  public CompletableFuture<T> exceptionallyAsync(
      Function<Throwable, ? extends T> handler, Executor executor) {
    collectsFailure();
    return super.exceptionallyAsync(handler, executor);
  }
}
