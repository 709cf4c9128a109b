package dev.millrace.engine;

import dev.millrace.internal.support.Spinner;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableFuture;
import org.jspecify.annotations.Nullable;

/** Makes a pool's futures, and passes them to its overridable {@code execute}. */
public final class Submissions {
  private final Engine engine;

  /** Whether every accepted task has to pass the hooks, even if its future has ended. */
  final boolean hooksSeeAll;

  /** Shared by those who wait for this pool's futures. */
  final Spinner spinner = new Spinner();

  Submissions(Engine engine) {
    this.engine = engine;
    this.hooksSeeAll = engine.host().overridesHooks();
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
    Host host = engine.host();
    boolean subclassed = host.isSubclassed();
    if (subclassed) {
      engine.pairing.forgetMade();
    }
    if (subclassed && future instanceof SubmittedFuture<?> ours) {
      engine.decorators.executeThrough(host, ours);
    } else {
      host.pool().execute(future);
    }
    return future;
  }

  /**
   * Takes a task through the hooks whose future ended while it waited for room. Its {@code execute}
   * returns normally, yet no worker will get it. A helper thread does this, since a hook may block
   * or clear thread-locals.
   */
  void passHooks(Runnable entry) {
    if (hooksSeeAll) {
      engine.lifecycle.hold();
      try {
        if (!engine.lifecycle.isTerminated()) {
          engine.callbacks.post(() -> engine.runner.runOnWorker(entry));
        }
      } finally {
        engine.lifecycle.release();
      }
    }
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
    Preload.beforeFirstUse(PoolStage.class);
    if (engine.callbacks.isBackedUp()) {
      engine.figures.count(Count.REJECTED);
      throw new RejectedExecutionException(
          engine.label()
              + " refused a task: the callbacks of over 10,000 stages that timed out are waiting"
              + " for a thread. Find out what earlier callbacks are blocked on.");
    }
    SuppliedFuture<T> future = new SuppliedFuture<>(engine, task);
    future.submit(nanos);
    return future.stage;
  }
}
