package dev.millrace.engine.task;

import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.FailureReporter;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.UnreadFailures;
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
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A future that a pool made. It records its position in the queue, reports its failure, tracks
 * whether the failure has been read, and tells the pool when a thread waits for it.
 */
public abstract class PoolFuture<V extends @Nullable Object> extends TaskFuture<V>
    implements Locator {
  private static final Object READ = new Object();
  private static final int REPORT_TRIES = 2;
  private static final VarHandle NOTICE =
      Fields.handle(MethodHandles.lookup(), "notice", Object.class);

  /** Written by the queue before it publishes the entry. */
  private @Nullable Object container;

  private int slot;

  /** Null, the notice of a failure that nobody has read, or READ. */
  private volatile @Nullable Object notice;

  protected PoolFuture(Callable<V> task) {
    super(task);
  }

  protected PoolFuture(Runnable task, V result) {
    super(task, result);
  }

  public abstract TaskOwner owner();

  /** Returns the user's task, or this future if the task has been cleared. */
  public Object task() {
    Object task = taskNow();
    return task == null ? this : task;
  }

  /** Returns the task, or a stand-in with what a framework has said of it, for a failure report. */
  protected final Object reportedTask() {
    return EventDispatcher.pin(task(), this);
  }

  @Override
  public final void storedAt(@Nullable Object container, int slot) {
    this.container = container;
    this.slot = slot;
  }

  @Override
  public final @Nullable Object container() {
    return container;
  }

  @Override
  public final int slot() {
    return slot;
  }

  /**
   * Brings this future into the calling core's cache for writing. Any thread may call it. That
   * takes a field, for which a timer has no room.
   */
  public void prefetch() {}

  /** Returns its queue entry: this future, or a wrapper that runs it. */
  public abstract Runnable entry();

  /** Sets its queue entry. Null means this future itself. */
  public abstract void setEntry(@Nullable Runnable wrapper);

  /** Returns the future that is queued for this one: itself, or a scheduler's timer. */
  public PoolFuture<?> carrier() {
    return this;
  }

  /** Returns the submitted future that this one is or holds, if any. */
  public abstract @Nullable SubmittedFuture<?> submitted();

  /** Returns the delay until a spare thread may run this task for a waiter, or FOREVER. */
  public long nanosUntilDue() {
    return 0;
  }

  public Outcome outcome() {
    if (isCancelled()) {
      return Outcome.CANCELLED;
    }
    return failureNow() == null ? Outcome.SUCCEEDED : Outcome.FAILED;
  }

  /** Returns the Runnable of a one-shot timer until the timer has run, and otherwise null. */
  public @Nullable Runnable executedTask() {
    return null;
  }

  /** Called by the worker after the hooks; returns the outcome of that run. */
  public Outcome afterRun() {
    return outcome();
  }

  /**
   * Interrupts the task if its outcome asks for that, and calls {@link #onDone}. A stage or a batch
   * may depend on that call, so it is retried if the heap is full. After {@code cancel} the error
   * is thrown instead, since the caller may be the thread that has to free the memory.
   */
  @Override
  protected final void done() {
    while (true) {
      try {
        super.done();
        onDone();
        return;
      } catch (Error failure) {
        if (isCancelled() || !HeapGuard.pauseIfOutOfMemory(failure)) {
          throw failure;
        }
      }
    }
  }

  /** Called once the outcome is visible. It must be idempotent. */
  protected abstract void onDone();

  @Override
  protected void setException(Throwable failure) {
    Object task = reportedTask();
    boolean wasDone = isDone();
    super.setException(failure);
    // The future keeps the failure, so its report can be given up if the heap stays full.
    for (int tries = 0; tries < REPORT_TRIES && !wasDone && failureNow() == failure; tries++) {
      try {
        reportFailure(task, failure);
        return;
      } catch (Error fromReport) {
        HeapGuard.pauseOrThrow(fromReport);
      }
    }
  }

  /** Fails with what a hook, a decorator or a context threw. The task may never have run. */
  public void failFromOutside(Throwable failure) {
    repeatDoneAfter(failure);
    setException(failure);
    runSkipped();
  }

  /**
   * For the thread that has run the task and then caught an error: on a full heap, the JVM may have
   * skipped {@link #done}. A cancellation or a time-out is left to the thread that set it.
   */
  public final void repeatDoneAfter(Throwable caught) {
    if (HeapGuard.isOutOfMemory(caught)
        && isDone()
        && !isCancelled()
        && !(failureNow() instanceof TimeoutException)) {
      done();
    }
  }

  /** Notes that an error from outside may have kept {@code run} from starting or ending. */
  public void runSkipped() {}

  /** Fails with an exception that has already been reported. */
  public final void failAsReported(Throwable failure) {
    markRead();
    super.setException(failure);
  }

  /** Called once, if the task's own failure became the outcome. */
  protected void reportFailure(Object task, Throwable failure) {
    FailureReporter failures = owner().failures();
    if (!failures.events.taskFailed(task, failure, Kind.THREW) && notice != READ) {
      keepUntilRead(failures.unread.add(task, failure));
    }
  }

  /**
   * Fails with a time-out and interrupts the task, unless there is another outcome already. If it
   * runs out of memory, the same thread must call it again with the same cause.
   */
  public final boolean timeOut(TimeoutException cause, Kind kind) {
    Object task = reportedTask();
    boolean won = failureNow() == cause;
    try {
      if (won) {
        done(); // The JVM may have skipped it.
      } else {
        won = failAndInterrupt(cause);
      }
    } catch (Throwable thrown) {
      if (HeapGuard.isOutOfMemory(thrown)) {
        throw thrown;
      }
      won = failureNow() == cause;
      owner().failures().events.userCodeThrew("Interrupting a thread", thrown);
    }
    if (won) {
      owner().failures().countTimeout(kind);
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

  protected void reportTimeout(Object task, TimeoutException cause, Kind kind) {
    owner().failures().report(task, cause, kind);
  }

  /** Returns whether the time-out given to {@code supply} has failed and interrupted it. */
  public boolean hasOwnTimeoutFired() {
    return false;
  }

  public long runTimeoutNanos(long poolSetting) {
    return poolSetting;
  }

  /** Handles a run that has exceeded its limit. Returns whether the thread was interrupted. */
  public boolean overran(Thread thread, TimeoutException cause) {
    if (timeOut(cause, Kind.RUN_TIMEOUT)) {
      return true;
    }
    if (!isCancelled()) {
      return false; // The task has ended, and its thread is in a callback.
    }
    owner().failures().events.interrupt(thread);
    owner().failures().countTimeout(Kind.RUN_TIMEOUT);
    return true;
  }

  /** Keeps the notice until the failure is read, or closes it if that has already happened. */
  protected final void keepUntilRead(UnreadFailures.Notice unread) {
    if (!NOTICE.compareAndSet(this, null, unread)) {
      unread.close();
    }
  }

  /** Marks the failure as read, so that it is not logged as unread. */
  public final void markRead() {
    if (NOTICE.getAndSet(this, READ) instanceof UnreadFailures.Notice unread) {
      unread.close();
    }
  }

  /** Waits for the outcome without reading it, and returns whether there is one. */
  private boolean await(long nanos) throws InterruptedException {
    if (isDone()) {
      return true;
    }
    Waiting waiting = new Waiting();
    return owner().await(this, nanos, waiting, waiting);
  }

  /** Tests and awaits the outcome. Two lambdas would add a millisecond to a JVM's first wait. */
  private final class Waiting implements BooleanSupplier, TaskOwner.Blocker {
    @Override
    public boolean getAsBoolean() {
      return !isDone();
    }

    @Override
    public boolean block(long nanos) throws InterruptedException {
      if (nanos > 0 && !isDone()) {
        Preload.beforeWaiting();
      }
      return awaitDone(nanos);
    }
  }

  @Override
  public final V get() throws InterruptedException, ExecutionException {
    await(Deadline.FOREVER);
    return read();
  }

  @Override
  public final V get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!await(unit.toNanos(timeout))) {
      throw new TimeoutException("The task was not done within " + timeout + " " + unit);
    }
    return read();
  }

  /** Overrides the method that {@code Future} has since Java 19, to mark the failure as read. */
  public final Throwable exceptionNow() {
    Throwable failure = failureNow();
    if (failure == null) {
      throw new IllegalStateException(
          !isDone()
              ? "The task has not ended"
              : isCancelled() ? "The task was cancelled" : "The task has succeeded");
    }
    markRead();
    return failure;
  }

  private V read() throws InterruptedException, ExecutionException {
    if (failureNow() != null) {
      markRead();
    }
    return super.get();
  }
}
