package dev.millrace.engine;

import dev.millrace.internal.queue.Spinner;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RunnableFuture;
import org.jspecify.annotations.Nullable;

/** Makes a pool's futures, and passes them to its overridable {@code execute}. */
public final class Submissions {
  private final Engine engine;
  private final boolean subclassed;

  /** Shared by those who wait for this pool's futures. */
  final Spinner spinner = new Spinner();

  Submissions(Engine engine) {
    this.engine = engine;
    this.subclassed = engine.host().isSubclassed();
  }

  /** Returns whether futures must come from {@code newTaskFor}, since it may be overridden. */
  public boolean isSubclassed() {
    return subclassed;
  }

  /** Returns a future that is about to be submitted. */
  public <T extends @Nullable Object> RunnableFuture<T> newFuture(Callable<T> task) {
    return make(task);
  }

  <T extends @Nullable Object> SubmittedFuture<T> make(Callable<T> task) {
    return !engine.safeChoices && task instanceof Comparable<?> key
        ? new ComparableFuture<>(engine, task, key)
        : new SubmittedFuture<>(engine, task);
  }

  /** Returns a future that is about to be submitted. */
  public <T extends @Nullable Object> RunnableFuture<T> newFuture(Runnable task, T result) {
    return !engine.safeChoices && task instanceof Comparable<?> key
        ? new ComparableFuture<>(engine, task, result, key)
        : new SubmittedFuture<>(engine, task, result);
  }

  /** Notes a future that {@code newTaskFor} returns, since its caller may wrap it. */
  public <T extends @Nullable Object> RunnableFuture<T> announce(RunnableFuture<T> future) {
    engine.pairing.made((SubmittedFuture<?>) future);
    return future;
  }

  /** Passes a future to the pool's {@code execute}, and returns it. */
  public <F extends Runnable> F execute(F future) {
    if (subclassed) {
      engine.pairing.forgetMade();
    }
    if (subclassed && future instanceof SubmittedFuture<?> ours) {
      engine.decorators.executeThrough(engine.host(), ours);
    } else {
      engine.host().pool().execute(future);
    }
    return future;
  }

  /** Submits a task whose stage the pool always completes. */
  public <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task) {
    return supply(task, 0);
  }

  /** As {@link #supply(Callable)}, with a limit on waiting and running together. */
  public <T extends @Nullable Object> CompletableFuture<T> supply(
      Callable<T> task, Duration timeout) {
    return supply(task, Setup.positiveNanos("timeout", timeout));
  }

  private <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task, long nanos) {
    SuppliedFuture<T> future = new SuppliedFuture<>(engine, task);
    future.submit(nanos);
    return future.stage;
  }
}
