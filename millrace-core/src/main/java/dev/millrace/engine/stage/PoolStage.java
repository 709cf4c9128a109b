package dev.millrace.engine.stage;

import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.report.FailureIndex;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * What {@code supply} returns, which is the root of a chain, and every stage derived from that.
 *
 * <p>The pool sees who waits for one, and whether its failure is read; see {@link FailureIndex}.
 * Completing the root from outside cancels the task. No stage refers to an earlier one, so a chain
 * that is extended for ever keeps nothing that has finished.
 */
abstract class PoolStage<T extends @Nullable Object> extends CompletableFuture<T> {
  private static final VarHandle WAITING =
      Fields.handle(MethodHandles.lookup(), "waiting", int.class);

  final StageChain chain;
  private final boolean isRoot;

  /** The threads in get() or join(), which the superclass counts among the dependents. */
  private volatile int waiting;

  /**
   * Null while no method of ours has added a dependent. Otherwise the latest stage that a failure
   * of this one would spread to, or this stage itself for none. A stale value costs a warning at
   * worst, so only the change from null is ordered: it precedes the atomic add of the dependent.
   */
  private @Nullable PoolStage<?> next;

  /** A holder, since most programs never need it. */
  private static final class Callers {
    static final StackWalker WALKER =
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
  }

  PoolStage(StageChain chain, boolean isRoot) {
    this.chain = chain;
    this.isRoot = isRoot;
  }

  final boolean hasCallbacks() {
    return getNumberOfDependents() > waiting;
  }

  // Completing

  final void completeFromTask(T result) {
    super.complete(result);
  }

  final void failFromTask(Throwable failure) {
    super.completeExceptionally(failure);
  }

  @Override
  public boolean complete(T result) {
    return endsTask(super.complete(result));
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    unlinkAll();
    return endsTask(super.completeExceptionally(failure));
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    SuppliedFuture<?> task = isRoot ? chain.task : null;
    if (task != null) {
      // The task first, so that it does not run on while this stage's callbacks do.
      task.cancel(mayInterruptIfRunning);
      task.publish(task.task()); // If it has just ended in another way, that stands.
    }
    unlinkAll();
    return super.cancel(mayInterruptIfRunning);
  }

  private boolean endsTask(boolean completed) {
    SuppliedFuture<?> task = isRoot ? chain.task : null;
    if (completed && task != null) {
      task.cancel(true);
    }
    return completed;
  }

  // Dependents that are not ours

  /** Must precede every dependent that we add, so that it is not taken for a foreign one. */
  final void markInUse() {
    if (next == null) {
      next = this;
    }
  }

  final void linkTo(PoolStage<?> derived) {
    if (!isDone()) {
      next = derived;
    }
  }

  final void unlink() {
    next = this;
  }

  /**
   * Clears the links along which a failure of this stage is about to spread. Returns whether they
   * end at a stage whose only dependents are foreign, such as that of {@code allOf}, which calls no
   * method of its arguments.
   */
  final boolean unlinkAll() {
    PoolStage<?> stage = this;
    while (true) {
      boolean hasDependents = stage.getNumberOfDependents() > 0; // Before the link; see there.
      PoolStage<?> following = stage.next;
      if (following == null || following == stage) {
        return following == null && hasDependents && !stage.isDone();
      }
      stage.unlink();
      stage = following;
    }
  }

  /** The JDK calls this on a stage that one of its own is about to depend on. */
  @Override
  public CompletableFuture<T> toCompletableFuture() {
    boolean mayFail = !isDone() || isCompletedExceptionally();
    if (mayFail) {
      Preload.beforeFirstUse(Callers.class);
      if (Callers.WALKER.getCallerClass().getNestHost() == CompletableFuture.class) {
        markReadWhenFailed();
      }
    }
    return this;
  }

  @Override
  public CompletionStage<T> minimalCompletionStage() {
    markReadWhenFailed();
    return super.minimalCompletionStage();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It fails only if this stage does.
  final void markReadWhenFailed() {
    super.whenComplete((result, failure) -> FailureIndex.markRead(chain, failure));
  }

  // Reading

  @Override
  public T get() throws InterruptedException, ExecutionException {
    await(Deadline.FOREVER);
    return outcome();
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!await(unit.toNanos(timeout))) {
      throw new TimeoutException("The task was not done within " + timeout + " " + unit);
    }
    return outcome();
  }

  private T outcome() throws InterruptedException, ExecutionException {
    try {
      return super.get();
    } catch (ExecutionException failed) {
      FailureIndex.markRead(chain, failed.getCause());
      throw failed;
    }
  }

  @Override
  @SuppressWarnings("NullAway") // It is done, so the default is not used.
  public T join() {
    boolean interrupted = false;
    while (!isDone()) {
      try {
        await(Deadline.FOREVER);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return getNow(null);
  }

  @Override
  public T getNow(T valueIfAbsent) {
    try {
      return super.getNow(valueIfAbsent);
    } catch (CompletionException failed) {
      FailureIndex.markRead(chain, failed);
      throw failed;
    }
  }

  /** Overrides the method of Java 19 and later, to see the failure read. */
  @SuppressWarnings("MissingOverride") // There is none to override in Java 17.
  public @Nullable Throwable exceptionNow() {
    if (isCompletedExceptionally()) {
      try {
        outcome();
      } catch (ExecutionException failed) {
        return failed.getCause();
      } catch (CancellationException cancelled) {
        throw new IllegalStateException("The stage was cancelled", cancelled);
      } catch (InterruptedException e) {
        throw new AssertionError("A stage that is done cannot wait", e);
      }
    }
    throw new IllegalStateException("The stage has not failed");
  }

  private boolean await(long nanos) throws InterruptedException {
    if (isDone()) {
      return true;
    }
    SuppliedFuture<?> task = chain.task;
    return chain.stages.owner.await(
        task == null || task.isDone() ? null : task, nanos, () -> !isDone(), this::park);
  }

  private boolean park(long nanos) throws InterruptedException {
    markInUse();
    WAITING.getAndAdd(this, 1);
    try {
      if (nanos == Deadline.FOREVER) {
        super.get();
      } else {
        super.get(nanos, TimeUnit.NANOSECONDS);
      }
    } catch (ExecutionException | CancellationException | TimeoutException e) {
      return isDone(); // Our caller reports it.
    } finally {
      WAITING.getAndAdd(this, -1);
    }
    return true;
  }
}
