package dev.millrace.spring;

import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/** A timer whose every run goes through what a {@link TaskDecorator} made of it. */
record DecoratedTimer<V extends @Nullable Object>(
    RunnableScheduledFuture<V> timer, Runnable decorated) implements RunnableScheduledFuture<V> {

  static <V extends @Nullable Object> RunnableScheduledFuture<V> of(
      RunnableScheduledFuture<V> timer, @Nullable TaskDecorator decorator) {
    return decorator == null ? timer : new DecoratedTimer<>(timer, decorator.decorate(timer));
  }

  @Override
  public void run() {
    decorated.run();
  }

  @Override
  public long getDelay(TimeUnit unit) {
    return timer.getDelay(unit);
  }

  @Override
  public boolean isPeriodic() {
    return timer.isPeriodic();
  }

  @Override
  public int compareTo(Delayed other) {
    return timer.compareTo(other instanceof DecoratedTimer<?> alike ? alike.timer : other);
  }

  @Override
  public V get() throws InterruptedException, ExecutionException {
    return timer.get();
  }

  @Override
  public V get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return timer.get(timeout, unit);
  }

  @Override
  public boolean isDone() {
    return timer.isDone();
  }

  @Override
  public boolean cancel(boolean interrupt) {
    return timer.cancel(interrupt);
  }

  @Override
  public boolean isCancelled() {
    return timer.isCancelled();
  }

  @Override
  public String toString() {
    return timer.toString();
  }
}
