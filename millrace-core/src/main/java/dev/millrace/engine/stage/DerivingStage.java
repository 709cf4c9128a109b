package dev.millrace.engine.stage;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A {@link PoolStage} that passes every callback and executor through a {@link StageStep}. The JDK
 * completes a derived stage without calling any method that a subclass could override, so wrapping
 * the arguments is the only way to learn that a callback threw or that its task was dropped.
 */
class DerivingStage<T extends @Nullable Object> extends PoolStage<T> {
  DerivingStage(Stages stages, AtomicReference<@Nullable SuppliedFuture<?>> task) {
    super(stages, task);
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
    return new DerivingStage<>(stages, task);
  }

  /** orTimeout and completeOnTimeout cancel their timer in a callback that reads no failure. */
  private static boolean isTimeoutCleanup(Object callback) {
    Class<?> type = callback.getClass();
    return type.getClassLoader() == null && type.getNestHost() == CompletableFuture.class;
  }

  @Override
  public CompletableFuture<T> copy() {
    return thenApply(result -> result);
  }

  @Override
  public CompletableFuture<T> completeAsync(Supplier<? extends T> callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return super.completeAsync(step.completer(callback), step.on(executor));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> thenApply(
      Function<? super T, ? extends U> callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.thenApply(step.function(callback)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> thenApplyAsync(
      Function<? super T, ? extends U> callback) {
    return thenApplyAsync(callback, defaultExecutor());
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> thenApplyAsync(
      Function<? super T, ? extends U> callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.thenApplyAsync(step.function(callback), step.on(executor)));
  }

  @Override
  public CompletableFuture<Void> thenAccept(Consumer<? super T> callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.thenAccept(step.consumer(callback)));
  }

  @Override
  public CompletableFuture<Void> thenAcceptAsync(Consumer<? super T> callback) {
    return thenAcceptAsync(callback, defaultExecutor());
  }

  @Override
  public CompletableFuture<Void> thenAcceptAsync(Consumer<? super T> callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.thenAcceptAsync(step.consumer(callback), step.on(executor)));
  }

  @Override
  public CompletableFuture<Void> thenRun(Runnable callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.thenRun(step.runnable(callback)));
  }

  @Override
  public CompletableFuture<Void> thenRunAsync(Runnable callback) {
    return thenRunAsync(callback, defaultExecutor());
  }

  @Override
  public CompletableFuture<Void> thenRunAsync(Runnable callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.thenRunAsync(step.runnable(callback), step.on(executor)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> thenCompose(
      Function<? super T, ? extends CompletionStage<U>> callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.thenCompose(step.composer(callback)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> thenComposeAsync(
      Function<? super T, ? extends CompletionStage<U>> callback) {
    return thenComposeAsync(callback, defaultExecutor());
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> thenComposeAsync(
      Function<? super T, ? extends CompletionStage<U>> callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.thenComposeAsync(step.composer(callback), step.on(executor)));
  }

  @Override
  public <U extends @Nullable Object, V extends @Nullable Object> CompletableFuture<V> thenCombine(
      CompletionStage<? extends U> other, BiFunction<? super T, ? super U, ? extends V> callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.thenCombine(step.input(other), step.biFunction(callback)));
  }

  @Override
  public <U extends @Nullable Object, V extends @Nullable Object>
      CompletableFuture<V> thenCombineAsync(
          CompletionStage<? extends U> other,
          BiFunction<? super T, ? super U, ? extends V> callback) {
    return thenCombineAsync(other, callback, defaultExecutor());
  }

  @Override
  public <U extends @Nullable Object, V extends @Nullable Object>
      CompletableFuture<V> thenCombineAsync(
          CompletionStage<? extends U> other,
          BiFunction<? super T, ? super U, ? extends V> callback,
          Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(
        super.thenCombineAsync(step.input(other), step.biFunction(callback), step.on(executor)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<Void> thenAcceptBoth(
      CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.thenAcceptBoth(step.input(other), step.biConsumer(callback)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<Void> thenAcceptBothAsync(
      CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> callback) {
    return thenAcceptBothAsync(other, callback, defaultExecutor());
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<Void> thenAcceptBothAsync(
      CompletionStage<? extends U> other,
      BiConsumer<? super T, ? super U> callback,
      Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(
        super.thenAcceptBothAsync(step.input(other), step.biConsumer(callback), step.on(executor)));
  }

  @Override
  public CompletableFuture<Void> runAfterBoth(CompletionStage<?> other, Runnable callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.runAfterBoth(step.input(other), step.runnable(callback)));
  }

  @Override
  public CompletableFuture<Void> runAfterBothAsync(CompletionStage<?> other, Runnable callback) {
    return runAfterBothAsync(other, callback, defaultExecutor());
  }

  @Override
  public CompletableFuture<Void> runAfterBothAsync(
      CompletionStage<?> other, Runnable callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(
        super.runAfterBothAsync(step.input(other), step.runnable(callback), step.on(executor)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> applyToEither(
      CompletionStage<? extends T> other, Function<? super T, U> callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.applyToEither(step.input(other), step.function(callback)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> applyToEitherAsync(
      CompletionStage<? extends T> other, Function<? super T, U> callback) {
    return applyToEitherAsync(other, callback, defaultExecutor());
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> applyToEitherAsync(
      CompletionStage<? extends T> other, Function<? super T, U> callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(
        super.applyToEitherAsync(step.input(other), step.function(callback), step.on(executor)));
  }

  @Override
  public CompletableFuture<Void> acceptEither(
      CompletionStage<? extends T> other, Consumer<? super T> callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.acceptEither(step.input(other), step.consumer(callback)));
  }

  @Override
  public CompletableFuture<Void> acceptEitherAsync(
      CompletionStage<? extends T> other, Consumer<? super T> callback) {
    return acceptEitherAsync(other, callback, defaultExecutor());
  }

  @Override
  public CompletableFuture<Void> acceptEitherAsync(
      CompletionStage<? extends T> other, Consumer<? super T> callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(
        super.acceptEitherAsync(step.input(other), step.consumer(callback), step.on(executor)));
  }

  @Override
  public CompletableFuture<Void> runAfterEither(CompletionStage<?> other, Runnable callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.runAfterEither(step.input(other), step.runnable(callback)));
  }

  @Override
  public CompletableFuture<Void> runAfterEitherAsync(CompletionStage<?> other, Runnable callback) {
    return runAfterEitherAsync(other, callback, defaultExecutor());
  }

  @Override
  public CompletableFuture<Void> runAfterEitherAsync(
      CompletionStage<?> other, Runnable callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(
        super.runAfterEitherAsync(step.input(other), step.runnable(callback), step.on(executor)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> handle(
      BiFunction<? super T, Throwable, ? extends U> callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.handle(step.handler(callback)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> handleAsync(
      BiFunction<? super T, Throwable, ? extends U> callback) {
    return handleAsync(callback, defaultExecutor());
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> handleAsync(
      BiFunction<? super T, Throwable, ? extends U> callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.handleAsync(step.handler(callback), step.on(executor)));
  }

  @Override
  public CompletableFuture<T> whenComplete(BiConsumer<? super T, ? super Throwable> callback) {
    if (isTimeoutCleanup(callback)) {
      markInUse();
      return super.whenComplete(callback);
    }
    StageStep step = new StageStep(this, callback);
    return step.yields(super.whenComplete(step.observer(callback)));
  }

  @Override
  public CompletableFuture<T> whenCompleteAsync(BiConsumer<? super T, ? super Throwable> callback) {
    return whenCompleteAsync(callback, defaultExecutor());
  }

  @Override
  public CompletableFuture<T> whenCompleteAsync(
      BiConsumer<? super T, ? super Throwable> callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.whenCompleteAsync(step.observer(callback), step.on(executor)));
  }

  @Override
  public CompletableFuture<T> exceptionally(Function<Throwable, ? extends T> callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.exceptionally(step.recovery(callback)));
  }

  @Override
  public CompletableFuture<T> exceptionallyAsync(Function<Throwable, ? extends T> callback) {
    return exceptionallyAsync(callback, defaultExecutor());
  }

  @Override
  public CompletableFuture<T> exceptionallyAsync(
      Function<Throwable, ? extends T> callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.exceptionallyAsync(step.recovery(callback), step.on(executor)));
  }

  @Override
  public CompletableFuture<T> exceptionallyCompose(
      Function<Throwable, ? extends CompletionStage<T>> callback) {
    StageStep step = new StageStep(this, callback);
    return step.yields(super.exceptionallyCompose(step.composedRecovery(callback)));
  }

  @Override
  public CompletableFuture<T> exceptionallyComposeAsync(
      Function<Throwable, ? extends CompletionStage<T>> callback) {
    return exceptionallyComposeAsync(callback, defaultExecutor());
  }

  @Override
  public CompletableFuture<T> exceptionallyComposeAsync(
      Function<Throwable, ? extends CompletionStage<T>> callback, Executor executor) {
    StageStep step = new StageStep(this, callback);
    return step.yields(
        super.exceptionallyComposeAsync(step.composedRecovery(callback), step.on(executor)));
  }
}
