package dev.millrace.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A stage whose derived stages learn the {@link Origin} of a second stage that they depend on. */
abstract class JoiningStage<T extends @Nullable Object> extends HandledStage<T> {
  /** Replaced at most once, before the stage is returned to the user. */
  private volatile Origin origin;

  JoiningStage(Origin origin) {
    this.origin = origin;
  }

  final Origin origin() {
    return origin;
  }

  /** Or a chain that is extended for ever would keep every link. */
  @SuppressWarnings("FutureReturnValueIgnored") // A failure stays with this stage.
  private void forgetOriginOnSuccess() {
    thenRun(origin::forget);
  }

  private <S extends CompletableFuture<?>> S joined(CompletionStage<?> other, S derived) {
    return composed(
        junction -> {
          junction.join(other);
          return derived;
        });
  }

  private <S extends CompletableFuture<?>> S composed(Function<Origin, S> derive) {
    Origin junction = new Origin(origin);
    S derived = derive.apply(junction);
    if (derived instanceof JoiningStage<?> ours) {
      ours.origin = junction;
      ours.forgetOriginOnSuccess();
    }
    return derived;
  }

  @Override
  public <U extends @Nullable Object, V extends @Nullable Object> CompletableFuture<V> thenCombine(
      CompletionStage<? extends U> other, BiFunction<? super T, ? super U, ? extends V> action) {
    return joined(other, super.thenCombine(other, action));
  }

  @Override
  public <U extends @Nullable Object, V extends @Nullable Object>
      CompletableFuture<V> thenCombineAsync(
          CompletionStage<? extends U> other,
          BiFunction<? super T, ? super U, ? extends V> action) {
    return joined(other, super.thenCombineAsync(other, action));
  }

  @Override
  public <U extends @Nullable Object, V extends @Nullable Object>
      CompletableFuture<V> thenCombineAsync(
          CompletionStage<? extends U> other,
          BiFunction<? super T, ? super U, ? extends V> action,
          Executor executor) {
    return joined(other, super.thenCombineAsync(other, action, executor));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<Void> thenAcceptBoth(
      CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> action) {
    return joined(other, super.thenAcceptBoth(other, action));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<Void> thenAcceptBothAsync(
      CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> action) {
    return joined(other, super.thenAcceptBothAsync(other, action));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<Void> thenAcceptBothAsync(
      CompletionStage<? extends U> other,
      BiConsumer<? super T, ? super U> action,
      Executor executor) {
    return joined(other, super.thenAcceptBothAsync(other, action, executor));
  }

  @Override
  public CompletableFuture<Void> runAfterBoth(CompletionStage<?> other, Runnable action) {
    return joined(other, super.runAfterBoth(other, action));
  }

  @Override
  public CompletableFuture<Void> runAfterBothAsync(CompletionStage<?> other, Runnable action) {
    return joined(other, super.runAfterBothAsync(other, action));
  }

  @Override
  public CompletableFuture<Void> runAfterBothAsync(
      CompletionStage<?> other, Runnable action, Executor executor) {
    return joined(other, super.runAfterBothAsync(other, action, executor));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> applyToEither(
      CompletionStage<? extends T> other, Function<? super T, U> action) {
    return joined(other, super.applyToEither(other, action));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> applyToEitherAsync(
      CompletionStage<? extends T> other, Function<? super T, U> action) {
    return joined(other, super.applyToEitherAsync(other, action));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> applyToEitherAsync(
      CompletionStage<? extends T> other, Function<? super T, U> action, Executor executor) {
    return joined(other, super.applyToEitherAsync(other, action, executor));
  }

  @Override
  public CompletableFuture<Void> acceptEither(
      CompletionStage<? extends T> other, Consumer<? super T> action) {
    return joined(other, super.acceptEither(other, action));
  }

  @Override
  public CompletableFuture<Void> acceptEitherAsync(
      CompletionStage<? extends T> other, Consumer<? super T> action) {
    return joined(other, super.acceptEitherAsync(other, action));
  }

  @Override
  public CompletableFuture<Void> acceptEitherAsync(
      CompletionStage<? extends T> other, Consumer<? super T> action, Executor executor) {
    return joined(other, super.acceptEitherAsync(other, action, executor));
  }

  @Override
  public CompletableFuture<Void> runAfterEither(CompletionStage<?> other, Runnable action) {
    return joined(other, super.runAfterEither(other, action));
  }

  @Override
  public CompletableFuture<Void> runAfterEitherAsync(CompletionStage<?> other, Runnable action) {
    return joined(other, super.runAfterEitherAsync(other, action));
  }

  @Override
  public CompletableFuture<Void> runAfterEitherAsync(
      CompletionStage<?> other, Runnable action, Executor executor) {
    return joined(other, super.runAfterEitherAsync(other, action, executor));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> thenCompose(
      Function<? super T, ? extends CompletionStage<U>> next) {
    return composed(junction -> super.thenCompose(next.andThen(junction::join)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> thenComposeAsync(
      Function<? super T, ? extends CompletionStage<U>> next) {
    return composed(junction -> super.thenComposeAsync(next.andThen(junction::join)));
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> thenComposeAsync(
      Function<? super T, ? extends CompletionStage<U>> next, Executor executor) {
    return composed(junction -> super.thenComposeAsync(next.andThen(junction::join), executor));
  }

  @Override
  public CompletableFuture<T> exceptionallyCompose(
      Function<Throwable, ? extends CompletionStage<T>> next) {
    collectsFailure();
    return composed(junction -> super.exceptionallyCompose(next.andThen(junction::join)));
  }

  @Override
  public CompletableFuture<T> exceptionallyComposeAsync(
      Function<Throwable, ? extends CompletionStage<T>> next) {
    collectsFailure();
    return composed(junction -> super.exceptionallyComposeAsync(next.andThen(junction::join)));
  }

  @Override
  public CompletableFuture<T> exceptionallyComposeAsync(
      Function<Throwable, ? extends CompletionStage<T>> next, Executor executor) {
    collectsFailure();
    return composed(
        junction -> super.exceptionallyComposeAsync(next.andThen(junction::join), executor));
  }
}
