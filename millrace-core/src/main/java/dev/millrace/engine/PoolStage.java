package dev.millrace.engine;

import dev.millrace.internal.queue.Patience;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What {@code supply} returns, and every stage derived from that.
 *
 * <p>Each knows the tasks that it stems from. So a worker that waits on any of them gets a
 * stand-in, and a failure that is collected from any of them is not logged. Completing a task's own
 * stage from outside cancels the task.
 */
final class PoolStage<T extends @Nullable Object> extends JoiningStage<T> {
  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private final boolean isTasksOwn;

  /** The threads in get() or join(), which the superclass counts among the dependents. */
  private final AtomicInteger waiting = new AtomicInteger();

  /** A thread whose next handler only cancels a timer, and so collects nothing. */
  private volatile @Nullable Thread addingTimeout;

  PoolStage(Origin origin, boolean isTasksOwn) {
    super(origin);
    this.isTasksOwn = isTasksOwn;
  }

  @Override
  public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
    return new PoolStage<>(origin(), false);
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
    cancelTask(mayInterruptIfRunning);
    SuppliedFuture<?> task = origin().task();
    if (isTasksOwn && task != null) {
      task.publish(); // If it has just ended in another way, that stands.
    }
    return super.cancel(mayInterruptIfRunning);
  }

  private boolean endsTask(boolean completed) {
    if (completed) {
      cancelTask(true);
    }
    return completed;
  }

  private void cancelTask(boolean interrupt) {
    SuppliedFuture<?> task = origin().task();
    if (isTasksOwn && task != null) {
      task.cancel(interrupt);
    }
  }

  @Override
  void collectsFailure() {
    if (addingTimeout != Thread.currentThread()) {
      origin().markCollected();
    }
  }

  @Override
  public CompletableFuture<T> orTimeout(long timeout, TimeUnit unit) {
    return withoutCollecting(() -> super.orTimeout(timeout, unit));
  }

  @Override
  public CompletableFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
    return withoutCollecting(() -> super.completeOnTimeout(value, timeout, unit));
  }

  private CompletableFuture<T> withoutCollecting(Supplier<CompletableFuture<T>> addTimeout) {
    addingTimeout = Thread.currentThread();
    try {
      return addTimeout.get();
    } finally {
      addingTimeout = null;
    }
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
    if (isDone()) {
      return true;
    }
    SuppliedFuture<?> task = origin().task();
    Worker worker = Worker.current();
    Engine engine = task != null ? task.engine : worker != null ? worker.engine : null;
    return engine == null
        ? sleep(nanos)
        : engine.nestedWaits.await(task, nanos, () -> !isDone(), this::sleep);
  }

  private boolean sleep(long nanos) throws InterruptedException {
    if (!Notifier.isAnyCurrentThread() && Worker.current() == null) {
      return park(nanos);
    }
    // A stage that has timed out is completed by a notifier. All of those may be taken: by this
    // thread and its like, or by callbacks that wait for this worker. Looks get rarer with time.
    Patience patience = new Patience(nanos);
    for (long slice = LOOK_NANOS;
        !park(Math.min(patience.remainingNanos(), slice));
        slice += slice / 4) {
      origin().publishTimedOut();
      if (patience.remainingNanos() <= 0) {
        return isDone();
      }
    }
    return true;
  }

  private boolean park(long nanos) throws InterruptedException {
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
