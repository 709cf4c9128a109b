package dev.millrace.scheduling;

import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** What a subclass might return from {@code decorateTask}: a wrapper that counts its runs. */
final class Decorated<V> implements RunnableScheduledFuture<V> {
  final Object task;
  final AtomicInteger runs = new AtomicInteger();
  private final RunnableScheduledFuture<V> timer;
  private final Executor runner;

  Decorated(Object task, RunnableScheduledFuture<V> timer) {
    this(task, timer, Runnable::run);
  }

  Decorated(Object task, RunnableScheduledFuture<V> timer, Executor runner) {
    this.runner = runner;
    this.task = task;
    this.timer = timer;
  }

  @Override
  public void run() {
    runs.incrementAndGet();
    runner.execute(timer);
  }

  @Override
  public boolean isPeriodic() {
    return timer.isPeriodic();
  }

  @Override
  public long getDelay(TimeUnit unit) {
    return timer.getDelay(unit);
  }

  @Override
  public int compareTo(Delayed other) {
    return timer.compareTo(other instanceof Decorated<?> decorated ? decorated.timer : other);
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
  public boolean isDone() {
    return timer.isDone();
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
}
