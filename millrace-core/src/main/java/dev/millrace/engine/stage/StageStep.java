package dev.millrace.engine.stage;

import dev.millrace.engine.report.FailureIndex;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.internal.support.Text;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One callback on its way from a {@link PoolStage} to the stage derived from it.
 *
 * <p>It records what the callback throws or the executor refuses, marks a failure that the callback
 * is shown as read, and cancels the derived stage if the executor drops the callback's task. Each
 * wrapper throws what it caught, so the derived stage ends as it would have without.
 */
final class StageStep {
  private final StageChain chain;
  private final Object callback;

  /** Cleared when the callback starts, since a composed stage may stay pending long after that. */
  private @Nullable PoolStage<?> source;

  /** Null until the JDK has made it, which may be after the callback has run. */
  private @Nullable PoolStage<?> derived;

  /** A second stage of ours that the derived one depends on. */
  private @Nullable PoolStage<?> second;

  private Role role = Role.CONTINUES;
  private boolean isAsync;

  /** Guarded by this object's monitor, as {@code derived} is in an asynchronous step. */
  private boolean dropped;

  private enum Role {
    /** The callback is skipped if the source fails. */
    CONTINUES,
    /** The callback is shown the source's failure. */
    HANDLES,
    /** The callback completes the source itself, and a refusal is thrown to the caller. */
    COMPLETES
  }

  /** What an executor gets in place of the JDK's own task, which nobody can cancel. */
  private final class Task extends FutureTask<@Nullable Void> implements QueuedTask.Hidden {
    private Task(Runnable completion) {
      super(completion, null);
    }

    @Override
    protected void done() {
      if (isCancelled()) {
        cancelDerived();
      }
    }

    @Override
    public String toString() {
      return "the callback " + Text.oneLine(callback);
    }
  }

  /** Gives the JDK a stage of ours without a call that would count as a foreign dependent. */
  private static final class Input<V extends @Nullable Object> extends CompletableFuture<V> {
    private final PoolStage<V> stage;

    Input(PoolStage<V> stage) {
      this.stage = stage;
    }

    @Override
    public CompletableFuture<V> toCompletableFuture() {
      return stage;
    }
  }

  StageStep(PoolStage<?> source, Object callback) {
    this.callback = Objects.requireNonNull(callback, "callback");
    this.chain = source.chain;
    this.source = source;
    source.markInUse();
  }

  /** Learns the derived stage, and returns it. */
  <S extends CompletableFuture<?>> S yields(S stage) {
    PoolStage<?> ours = (PoolStage<?>) stage;
    PoolStage<?> from = source;
    if (from != null && role == Role.CONTINUES) {
      from.linkTo(ours);
    }
    PoolStage<?> other = second;
    if (other != null) {
      other.linkTo(ours);
    }
    if (!isAsync) {
      derived = ours;
      return stage;
    }
    boolean wasDropped;
    synchronized (this) {
      derived = ours;
      wasDropped = dropped;
    }
    if (wasDropped) {
      stage.cancel(false);
    }
    return stage;
  }

  /** Returns what to give the JDK for a second stage that the derived one depends on. */
  <V extends @Nullable Object> CompletionStage<V> input(CompletionStage<V> other) {
    if (!(other instanceof PoolStage<V> ours)) {
      return other;
    }
    ours.markInUse();
    if (ours.chain != chain) {
      ours.chain.feedsAnother = true;
    }
    PoolStage<?> to = derived;
    if (to != null) {
      ours.linkTo(to);
    } else {
      second = ours;
    }
    return new Input<>(ours);
  }

  // The executor

  /** Returns what to give the JDK for the callback's executor. */
  Executor on(Executor executor) {
    // The common pool drops nothing, and the JDK treats it and its own tasks there specially.
    if (Objects.requireNonNull(executor, "executor") == ForkJoinPool.commonPool()) {
      return executor;
    }
    isAsync = true;
    return completion -> submit(executor, completion);
  }

  private void submit(Executor executor, Runnable completion) {
    PoolStage<?> from = source;
    try {
      chain.stages.execute(executor, new Task(completion));
    } catch (Throwable refusal) {
      if (role != Role.COMPLETES) {
        failed(refusal, null);
      }
      throw refusal;
    }
    if (role == Role.HANDLES && from != null && from.isCompletedExceptionally()) {
      from.markReadWhenFailed(); // Now, since the handler may be queued for long.
    }
  }

  private void cancelDerived() {
    PoolStage<?> stage;
    synchronized (this) {
      dropped = true;
      stage = derived;
    }
    if (stage != null) {
      stage.cancel(false);
    }
  }

  // Callbacks for a result

  <A extends @Nullable Object, R extends @Nullable Object> Function<A, R> function(
      Function<A, R> function) {
    return value -> call(null, () -> function.apply(value));
  }

  <A extends @Nullable Object> Consumer<A> consumer(Consumer<A> consumer) {
    return value -> run(() -> consumer.accept(value));
  }

  Runnable runnable(Runnable action) {
    return () -> run(action);
  }

  <A extends @Nullable Object, B extends @Nullable Object, R extends @Nullable Object>
      BiFunction<A, B, R> biFunction(BiFunction<A, B, R> function) {
    return (first, second) -> call(null, () -> function.apply(first, second));
  }

  <A extends @Nullable Object, B extends @Nullable Object> BiConsumer<A, B> biConsumer(
      BiConsumer<A, B> consumer) {
    return (first, second) -> run(() -> consumer.accept(first, second));
  }

  <A extends @Nullable Object, R extends @Nullable Object> Function<A, CompletionStage<R>> composer(
      Function<A, ? extends CompletionStage<R>> function) {
    return value -> call(null, () -> follow(function.apply(value), null));
  }

  <R extends @Nullable Object> Supplier<R> completer(Supplier<R> supplier) {
    role = Role.COMPLETES;
    derived = source;
    source = null;
    return () -> call(null, supplier);
  }

  // Callbacks for a failure

  <A extends @Nullable Object, R extends @Nullable Object> BiFunction<A, Throwable, R> handler(
      BiFunction<A, Throwable, R> handler) {
    role = Role.HANDLES;
    return (value, failure) -> call(failure, () -> handler.apply(value, failure));
  }

  <R extends @Nullable Object> Function<Throwable, R> recovery(Function<Throwable, R> handler) {
    role = Role.HANDLES;
    return failure -> call(failure, () -> handler.apply(failure));
  }

  <R extends @Nullable Object> Function<Throwable, CompletionStage<R>> composedRecovery(
      Function<Throwable, ? extends CompletionStage<R>> handler) {
    return recovery(failure -> follow(handler.apply(failure), failure));
  }

  <A extends @Nullable Object> BiConsumer<A, Throwable> observer(
      BiConsumer<A, ? super Throwable> observer) {
    role = Role.HANDLES;
    return (value, failure) -> {
      if (failure == null) {
        run(() -> observer.accept(value, null));
        return;
      }
      start(failure);
      boolean passedOn = unlinkDerived();
      try {
        observer.accept(value, failure);
      } catch (Throwable thrown) {
        if (!passedOn && !FailureIndex.haveSameCause(thrown, failure)) {
          // The derived stage keeps the earlier failure, so that is what a reader will see.
          chain.callbackFailed(callback, thrown, failure);
        }
        throw thrown;
      }
    };
  }

  private void run(Runnable body) {
    start(null);
    try {
      body.run();
    } catch (Throwable thrown) {
      failed(thrown, null);
      throw thrown;
    }
  }

  private <R extends @Nullable Object> R call(@Nullable Throwable shown, Supplier<R> body) {
    start(shown);
    try {
      return body.get();
    } catch (Throwable thrown) {
      failed(thrown, shown);
      throw thrown;
    }
  }

  /** Returns what to give the JDK for the stage whose outcome the derived one is to take. */
  private <R extends @Nullable Object> CompletionStage<R> follow(
      CompletionStage<R> inner, @Nullable Throwable shown) {
    CompletableFuture<R> future =
        inner instanceof PoolStage<R> ours ? ours : inner.toCompletableFuture();
    if (future instanceof PoolStage) {
      return input(future);
    }
    if (future.isDone() && !future.isCompletedExceptionally()) {
      return future;
    }
    // Following the stage that this returns puts the record before any reader of the failure.
    return future.whenComplete(
        (value, failure) -> {
          if (failure != null) {
            boolean cancelled = FailureIndex.causeOf(failure) instanceof CancellationException;
            failed(failure, cancelled ? failure : shown);
          }
        });
  }

  private void start(@Nullable Throwable shown) {
    PoolStage<?> from = source;
    if (from != null) {
      from.unlink();
      source = null;
    }
    PoolStage<?> other = second;
    if (other != null) {
      other.unlink();
      second = null;
    }
    FailureIndex.markRead(chain, shown);
  }

  /** The derived stage is about to fail. That is recorded unless it only repeats {@code known}. */
  private void failed(Throwable failure, @Nullable Throwable known) {
    if (!unlinkDerived() && !FailureIndex.haveSameCause(failure, known)) {
      chain.callbackFailed(callback, failure, failure);
    }
  }

  private boolean unlinkDerived() {
    PoolStage<?> stage = derived;
    return stage != null && stage.unlinkAll();
  }
}
