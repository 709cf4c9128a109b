package dev.millrace.engine;

import dev.millrace.internal.queue.Patience;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * What {@code supply} returns, and every stage derived from that.
 *
 * <p>Each knows the task that it stems from. So a worker that waits on any of them gets a stand-in,
 * and a failure that is collected from any of them is not logged. Completing the first stage from
 * outside, in whatever way, cancels the task.
 */
final class PoolStage<T extends @Nullable Object> extends HandledStage<T> {
  private final SuppliedFuture<?> task;

  /** The threads in get() or join(), which the superclass counts among the dependents. */
  private final AtomicInteger waiting = new AtomicInteger();

  PoolStage(SuppliedFuture<?> task) {
    this.task = task;
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
    return new PoolStage<>(task);
  }

  boolean hasCallbacks() {
    return getNumberOfDependents() > waiting.get();
  }

  void settle(T result) {
    super.complete(result);
  }

  void settleExceptionally(Throwable failure) {
    super.completeExceptionally(failure);
  }

  @Override
  public boolean complete(T result) {
    return endsTask(super.complete(result));
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    return endsTask(super.completeExceptionally(failure));
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    // The task first, so that it does not run on while this stage's callbacks do.
    if (task.stage == this && !isDone()) {
      task.cancel(mayInterruptIfRunning);
    }
    return super.cancel(mayInterruptIfRunning);
  }

  private boolean endsTask(boolean completed) {
    if (completed && task.stage == this) {
      task.cancel(true);
    }
    return completed;
  }

  @Override
  void collectsFailure() {
    task.markCollected();
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    await(Patience.FOREVER);
    collectIfFailed();
    return super.get();
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!await(unit.toNanos(timeout))) {
      throw new TimeoutException("The task was not done within " + timeout + " " + unit);
    }
    collectIfFailed();
    return super.get();
  }

  @Override
  public T join() {
    boolean interrupted = false;
    while (!isDone()) {
      try {
        await(Patience.FOREVER);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    collectIfFailed();
    return super.join();
  }

  @Override
  public T getNow(T valueIfAbsent) {
    collectIfFailed();
    return super.getNow(valueIfAbsent);
  }

  private void collectIfFailed() {
    if (isCompletedExceptionally()) {
      collectsFailure();
    }
  }

  private boolean await(long nanos) throws InterruptedException {
    return isDone() || task.engine.nestedWaits.await(task, nanos, this::sleep);
  }

  private boolean sleep(long nanos) throws InterruptedException {
    waiting.incrementAndGet();
    try {
      if (nanos == Patience.FOREVER) {
        super.get();
      } else {
        super.get(nanos, TimeUnit.NANOSECONDS);
      }
    } catch (ExecutionException | CancellationException | TimeoutException e) {
      return isDone(); // Our caller reports it.
    } finally {
      waiting.decrementAndGet();
    }
    return true;
  }
}
