package dev.millrace.engine.stage;

import dev.millrace.engine.report.UnreadFailures;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.internal.support.Text;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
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
 * Wraps the arguments of one call that derives a stage: its callback, executor and second stage.
 *
 * <p>It records what the callback throws or the executor refuses, marks a failure that the callback
 * receives as read, and cancels the derived stage if the executor drops the callback's task. A
 * failure is recorded before the derived stage completes, so it cannot be read before it is
 * recorded.
 */
final class StageStep {
  private final Stages stages;
  private final Object callback;

  // The inputs of the derived stage. They are cleared once they are linked to that stage.
  private @Nullable PoolStage<?> source;
  private @Nullable PoolStage<?> second;

  /** Null until the JDK has returned the stage, which may be after the callback has run. */
  private @Nullable PoolStage<?> derived;

  /** Whether the callback receives the source's failure. Otherwise a failure skips the callback. */
  private boolean handlesFailure;

  private boolean isAsync;
  private volatile boolean dropped;

  /** A cancellable wrapper for the JDK's completion task, which itself ignores cancellation. */
  private final class Task extends FutureTask<@Nullable Void> implements QueuedTask.Hidden {
    private Task(Runnable completion) {
      super(completion, null);
    }

    @Override
    protected void done() {
      if (isCancelled()) {
        dropped = true;
        cancelDerivedIfDropped();
      }
    }

    @Override
    public String toString() {
      return "the callback " + Text.oneLine(callback);
    }
  }

  /** Passes a PoolStage to the JDK, bypassing its toCompletableFuture(), which marks it read. */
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
    this.stages = source.stages;
    this.source = source;
    source.markInUse();
  }

  /** Records the stage that the JDK has derived, and returns it. */
  <S extends CompletableFuture<?>> S yields(S stage) {
    PoolStage<?> ours = (PoolStage<?>) stage;
    derived = ours;
    if (source != null && !handlesFailure) {
      source.linkTo(ours);
    }
    if (second != null) {
      second.linkTo(ours);
    }
    source = null;
    second = null;
    if (isAsync) {
      cancelDerivedIfDropped();
    }
    return stage;
  }

  /** Called after writing {@code dropped} and after writing {@code derived}, in either order. */
  private void cancelDerivedIfDropped() {
    VarHandle.fullFence(); // Paired with the other call, so that one of the two sees both writes.
    if (dropped && derived != null) {
      derived.cancel(false);
    }
  }

  /** Returns what to give the JDK for a second stage that the derived one depends on. */
  <V extends @Nullable Object> CompletionStage<V> input(CompletionStage<V> other) {
    if (!(other instanceof PoolStage<V> ours)) {
      return other;
    }
    ours.markInUse();
    PoolStage<?> to = derived;
    if (to != null) {
      ours.linkTo(to);
    } else {
      second = ours;
    }
    return new Input<>(ours);
  }

  /** Returns what to give the JDK for the callback's executor. */
  Executor on(Executor executor) {
    // The common pool drops nothing, and the JDK treats it and its own tasks there specially.
    if (Objects.requireNonNull(executor, "executor") == ForkJoinPool.commonPool()) {
      return executor;
    }
    isAsync = true;
    PoolStage<?> from = Objects.requireNonNull(source);
    return completion -> {
      try {
        stages.execute(executor, new Task(completion));
      } catch (Throwable refusal) {
        if (from == derived) {
          throw refusal; // This is completeAsync, which throws it to its caller.
        }
        throw failed(refusal, null);
      }
      if (handlesFailure && from.isCompletedExceptionally()) {
        from.markReadWhenFailed(); // Now, since the handler may be queued for long.
      }
    };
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
    derived = source;
    return () -> call(null, supplier);
  }

  // Callbacks for a failure

  <A extends @Nullable Object, R extends @Nullable Object> BiFunction<A, Throwable, R> handler(
      BiFunction<A, Throwable, R> handler) {
    PoolStage<?> from = sourceOfHandler();
    return (value, failure) -> call(failure, () -> handler.apply(value, from.read(failure)));
  }

  <R extends @Nullable Object> Function<Throwable, R> recovery(Function<Throwable, R> handler) {
    PoolStage<?> from = sourceOfHandler();
    return failure ->
        call(failure, () -> handler.apply(Objects.requireNonNull(from.read(failure))));
  }

  <R extends @Nullable Object> Function<Throwable, CompletionStage<R>> composedRecovery(
      Function<Throwable, ? extends CompletionStage<R>> handler) {
    return recovery(failure -> follow(handler.apply(failure), failure));
  }

  <A extends @Nullable Object> BiConsumer<A, Throwable> observer(
      BiConsumer<A, ? super Throwable> observer) {
    PoolStage<?> from = sourceOfHandler();
    return (value, failure) -> {
      Throwable shown = from.read(failure);
      try {
        observer.accept(value, shown);
      } catch (Throwable thrown) {
        CompletionException wrapper = failed(thrown, failure);
        if (shown == null) {
          throw wrapper;
        }
        // The derived stage keeps the earlier failure. The JDK would attach this exception to the
        // UnreadFailures key, which readers may never see.
        if (thrown != shown) {
          shown.addSuppressed(thrown);
        }
      }
    };
  }

  private PoolStage<?> sourceOfHandler() {
    handlesFailure = true;
    return Objects.requireNonNull(source);
  }

  private void run(Runnable body) {
    try {
      body.run();
    } catch (Throwable thrown) {
      throw failed(thrown, null);
    }
  }

  /** Calls the callback, which is given the failure {@code received} if that is not null. */
  private <R extends @Nullable Object> R call(@Nullable Throwable received, Supplier<R> body) {
    try {
      return body.get();
    } catch (Throwable thrown) {
      throw failed(thrown, received);
    }
  }

  /** Returns what to give the JDK for the stage whose outcome the derived one is to take. */
  private <R extends @Nullable Object> CompletionStage<R> follow(
      CompletionStage<R> inner, @Nullable Throwable received) {
    CompletableFuture<R> future =
        inner instanceof PoolStage<R> ours ? ours : inner.toCompletableFuture();
    if (future instanceof PoolStage) {
      return input(future);
    }
    if (future.isDone() && !future.isCompletedExceptionally()) {
      return future;
    }
    return future.exceptionally(
        failure -> {
          if (causeOf(failure) instanceof CancellationException) {
            throw PoolStage.wrap(failure);
          }
          // Copy the wrapper, since it may be an earlier stage's key in UnreadFailures.
          throw failed(
              failure instanceof CompletionException wrapper
                  ? UnreadFailures.copyOf(wrapper)
                  : failure,
              received);
        });
  }

  /**
   * Returns the exception with which the derived stage is to fail. It is recorded, unless it only
   * repeats what a handler has received.
   */
  private CompletionException failed(Throwable failure, @Nullable Throwable received) {
    CompletionException wrapper = PoolStage.wrap(failure);
    boolean repeats = received != null && causeOf(received) == causeOf(failure);
    if (!repeats && (derived == null || !derived.failureWillLeaveChain())) {
      return stages.owner.failures().unread.add(callback, causeOf(failure), wrapper, true);
    }
    return wrapper;
  }

  private static Throwable causeOf(Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
    return cause != null ? causeOf(cause) : failure;
  }
}
