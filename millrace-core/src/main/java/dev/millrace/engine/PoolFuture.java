package dev.millrace.engine;

import dev.millrace.internal.queue.Locator;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Fields;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.stats.TaskFailure.Kind;
import dev.millrace.task.TaskFuture;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A future that a pool made. It knows its place in the queue, reports its failure, notices when
 * that is collected, and lets the pool see who waits for it.
 *
 * <p>An override of {@code done()} calls {@code super.done()} first: that interrupts the task.
 */
abstract class PoolFuture<V extends @Nullable Object> extends TaskFuture<V> implements Locator {
  private static final Object COLLECTED = new Object();
  private static final int REPORT_TRIES = 2;
  private static final VarHandle NOTICE =
      Fields.handle(MethodHandles.lookup(), "notice", Object.class);

  final Engine engine;

  /** Written by the queue before it publishes the entry. */
  private @Nullable Object container;

  private int slot;

  /** Null, the notice of a failure that nobody has collected, or COLLECTED. */
  @SuppressWarnings("unused") // Through NOTICE.
  private volatile @Nullable Object notice;

  PoolFuture(Engine engine, Callable<V> task) {
    super(task);
    this.engine = engine;
  }

  PoolFuture(Engine engine, Runnable task, V result) {
    super(task, result);
    this.engine = engine;
  }

  /** Returns the user's task, or once that has been let go, this future. */
  Object task() {
    Object task = taskNow();
    return task == null ? this : task;
  }

  // Its place in the queue

  @Override
  public final void storedAt(@Nullable Object container, int slot) {
    this.container = container;
    this.slot = slot;
  }

  /** Returns what holds its entry, if it is or was queued. */
  public final @Nullable Object container() {
    return container;
  }

  /** Returns its entry's index in the container. */
  public final int slot() {
    return slot;
  }

  /** Returns what stands for this future in the queue: itself, or what it travels as. */
  abstract Runnable entry();

  /** Sets what stands for it in the queue; null for itself. */
  abstract void travelsAs(@Nullable Runnable wrapper);

  /** Returns the future whose entry must run for this one to complete. */
  PoolFuture<?> holder() {
    return this;
  }

  /** Returns the submitted future that this one is or holds, if any. */
  abstract @Nullable SubmittedFuture<?> submitted();

  /** Returns how long until it may be taken from the queue out of turn; FOREVER for never. */
  long nanosUntilDue() {
    return 0;
  }

  // Its outcome

  Count outcome() {
    if (isCancelled()) {
      return Count.CANCELLED;
    }
    return failureNow() == null ? Count.SUCCEEDED : Count.FAILED;
  }

  /** Returns the task that a scheduler's {@code execute} may have put in here, until it has run. */
  @Nullable Runnable executedTask() {
    return null;
  }

  /** Called by the worker after the hooks; returns the outcome of that run. */
  Count afterRun() {
    return outcome();
  }

  @Override
  protected void set(V result) {
    try {
      super.set(result);
    } catch (Error failure) {
      repeatDone(failure);
    }
  }

  @Override
  protected void setException(Throwable failure) {
    Object task = task();
    boolean wasDone = isDone();
    try {
      super.setException(failure);
    } catch (Error fromDone) {
      repeatDone(fromDone);
    }
    if (!wasDone && failureNow() == failure) {
      for (int tries = 0; tries < REPORT_TRIES && !tryReport(task, failure); tries++) {
        HeapGuard.awaitMemory();
      }
    }
  }

  /** Returns false if the heap was full. The future keeps the failure in any case. */
  private boolean tryReport(Object task, Throwable failure) {
    try {
      reportFailure(task, failure);
      return true;
    } catch (Error fromReport) {
      HeapGuard.throwUnlessOutOfMemory(fromReport);
      return false;
    }
  }

  /**
   * Calls {@code done()} until it returns, if a full heap has cut it short: a stage or a batch may
   * be waiting for it. In any other case it throws the error on.
   */
  private void repeatDone(Error failure) {
    Error last = failure;
    while (isDone() && HeapGuard.pauseIfOutOfMemory(last)) {
      try {
        done();
        return;
      } catch (Error again) {
        last = again;
      }
    }
    throw last;
  }

  /** Fails with what a hook, a decorator or a context threw, perhaps in place of its run. */
  void failFromOutside(Throwable failure) {
    setException(failure);
  }

  /** Fails with something that has been reported already. */
  final void failAsReported(Throwable failure) {
    markCollected();
    super.setException(failure);
  }

  /** Called once, if the task's own failure became the outcome. */
  void reportFailure(Object task, Throwable failure) {
    engine.failures.futureFailed(this, task, failure);
  }

  /** Fails with a time-out and interrupts the task, unless there is an outcome already. */
  final boolean timeOut(TimeoutException cause, Kind kind) {
    Object task = task();
    boolean won = false;
    try {
      won = failAndInterrupt(cause);
    } catch (Throwable thrown) {
      won = failureNow() == cause;
      if (thrown instanceof Error error && HeapGuard.isOutOfMemory(error)) {
        repeatDone(error);
      } else {
        engine.failures.escaped("Interrupting a thread", thrown);
      }
    }
    if (won) {
      engine.failures.countTimeout(kind);
    }
    while (won) {
      try {
        reportTimeout(task, cause, kind);
        break;
      } catch (Error failure) {
        HeapGuard.pauseOrThrow(failure);
      }
    }
    return won;
  }

  void reportTimeout(Object task, TimeoutException cause, Kind kind) {
    engine.failures.timedOut(task, cause, kind);
  }

  /** Returns whether a time limit of its own has ended it, and so interrupted its thread. */
  boolean hasOwnTimeoutFired() {
    return false;
  }

  long runTimeoutNanos(long poolSetting) {
    return poolSetting;
  }

  /** Deals with a run that has passed its limit, and returns whether it interrupted the thread. */
  boolean overran(Thread thread, TimeoutException cause) {
    if (timeOut(cause, Kind.RUN_TIMEOUT)) {
      return true;
    }
    if (!isCancelled()) {
      return false; // It has ended, and its thread is in a callback.
    }
    engine.interrupt(thread);
    engine.figures.count(Count.RUN_TIMEOUTS);
    return true;
  }

  /** Attaches the notice of its failure; returns false if that has been collected already. */
  final boolean attach(Uncollected.Notice pending) {
    return NOTICE.compareAndSet(this, null, pending);
  }

  /** Notes that somebody has seen its failure, or will. */
  final void markCollected() {
    if (NOTICE.getAndSet(this, COLLECTED) instanceof Uncollected.Notice pending) {
      engine.failures.uncollected.collect(pending);
    }
  }

  // Waiting

  /** Waits for the outcome without collecting it, and returns whether there is one. */
  final boolean await(long nanos) throws InterruptedException {
    return isDone() || engine.nestedWaits.await(this, nanos, () -> !isDone(), this::sleep);
  }

  private boolean sleep(long nanos) throws InterruptedException {
    if (nanos > 0 && !isDone()) {
      Preload.beforeWaiting();
    }
    return awaitDone(nanos);
  }

  @Override
  public final V get() throws InterruptedException, ExecutionException {
    await(Deadline.FOREVER);
    return collect();
  }

  @Override
  public final V get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!await(unit.toNanos(timeout))) {
      throw new TimeoutException("The task was not done within " + timeout + " " + unit);
    }
    return collect();
  }

  /** Overrides the method that {@code Future} has from Java 19 on, and collects the failure. */
  public final Throwable exceptionNow() {
    Throwable failure = failureNow();
    if (failure == null) {
      throw new IllegalStateException(
          !isDone()
              ? "The task has not ended"
              : isCancelled() ? "The task was cancelled" : "The task has succeeded");
    }
    markCollected();
    return failure;
  }

  private V collect() throws InterruptedException, ExecutionException {
    if (failureNow() != null) {
      markCollected();
    }
    return super.get();
  }
}
