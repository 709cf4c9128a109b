package dev.millrace.spring.internal.executor;

import dev.millrace.task.Prioritized;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A decorated task that is still a future: it runs the decorator, and delegates all else. */
class DecoratedFuture<V extends @Nullable Object> implements RunnableFuture<V>, Prioritized {
  private final Future<V> future;
  private final Runnable decorated;

  DecoratedFuture(Future<V> future, Runnable decorated) {
    this.future = future;
    this.decorated = decorated;
  }

  Future<V> future() {
    return future;
  }

  Runnable decorated() {
    return decorated;
  }

  @Override
  public void run() {
    decorated.run();
  }

  @Override
  public int priority() {
    return future instanceof Prioritized prioritized ? prioritized.priority() : 0;
  }

  @Override
  public V get() throws InterruptedException, ExecutionException {
    return future.get();
  }

  @Override
  public V get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return future.get(timeout, unit);
  }

  @Override
  public boolean isDone() {
    return future.isDone();
  }

  @Override
  public boolean cancel(boolean interrupt) {
    return future.cancel(interrupt);
  }

  @Override
  public boolean isCancelled() {
    return future.isCancelled();
  }

  @Override
  public String toString() {
    return future.toString();
  }
}
