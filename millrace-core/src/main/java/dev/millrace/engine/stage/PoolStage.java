package dev.millrace.engine.stage;

import dev.millrace.engine.helper.Helpers;
import dev.millrace.engine.report.UnreadFailures;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The stage that {@code supply} returns, which is the root of a chain, or one derived from that.
 *
 * <p>It tells the pool when a thread waits for it, and when its failure is read. No stage refers to
 * an earlier stage, so a chain that is extended for ever retains no finished stage.
 */
abstract class PoolStage<T extends @Nullable Object> extends CompletableFuture<T> {
  private static final VarHandle WAITING =
      Fields.handle(MethodHandles.lookup(), "waiting", int.class);
  private static final Reference<PoolStage<?>> NO_STAGE = new WeakReference<>(null);

  final Stages stages;

  /** The chain's task. It is cleared once the root is done, so that no stage keeps it reachable. */
  final AtomicReference<@Nullable SuppliedFuture<?>> task;

  /** The threads in get() or join(), which the superclass counts among the dependents. */
  private volatile int waiting;

  /**
   * Null until one of our methods adds a dependent; then the latest derived stage that this stage's
   * failure would spread to, or NO_STAGE. It is weak, so a finished stage retains no later stage. A
   * stale value costs a needless warning at worst, so only the change from null is ordered: it
   * precedes the atomic push of the dependent.
   */
  private @Nullable Reference<PoolStage<?>> next;

  PoolStage(Stages stages, AtomicReference<@Nullable SuppliedFuture<?>> task) {
    this.stages = stages;
    this.task = task;
  }

  /** Wraps a failure as the JDK would, so that the JDK passes this same object to later stages. */
  static CompletionException wrap(Throwable failure) {
    try {
      return failure instanceof CompletionException same ? same : new CompletionException(failure);
    } catch (RuntimeException fromToString) {
      return new CompletionException(failure.getClass().getName(), failure);
    }
  }

  /** A manual clock cannot wait for the common pool, so there a helper stands in for that. */
  @Override
  public Executor defaultExecutor() {
    Helpers helpers = stages.helpers;
    return helpers.deadlines.clock() == null ? super.defaultExecutor() : helpers.callbacks::execute;
  }

  final boolean hasCallbacks() {
    return getNumberOfDependents() > waiting;
  }

  // A foreign dependent is a plain CompletableFuture. A failure that reaches one counts as read.

  /** Call this before adding a dependent, or the dependent would be taken for a foreign one. */
  final void markInUse() {
    if (next == null) {
      next = NO_STAGE;
    }
  }

  final void linkTo(PoolStage<?> derived) {
    if (!isDone()) {
      next = new WeakReference<>(derived);
    }
  }

  /**
   * Returns whether the failure that this stage is about to get will spread to a stage whose only
   * dependents are foreign. That is how {@code allOf} and {@code anyOf} are noticed, which call no
   * method of their arguments.
   */
  final boolean failureWillLeaveChain() {
    PoolStage<?> stage = this;
    while (stage != null && !stage.isDone()) {
      boolean hasDependents = stage.getNumberOfDependents() > 0; // Paired with markInUse().
      Reference<PoolStage<?>> link = stage.next;
      if (link == null) {
        return hasDependents;
      }
      stage.next = NO_STAGE; // Stages that wait for each other would make this loop endless.
      stage = link.get();
    }
    return false;
  }

  /** A plain future calls this on a stage that it is about to compose or combine with. */
  @Override
  public CompletableFuture<T> toCompletableFuture() {
    boolean mayFail = !isDone() || isCompletedExceptionally();
    StackWalker stack = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    if (mayFail && stack.getCallerClass().getNestHost() == CompletableFuture.class) {
      markReadWhenFailed();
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
    super.whenComplete((result, failure) -> read(failure));
  }

  // Reading

  /** Marks the failure, if any, as read, and returns the exception to pass to a handler. */
  @Nullable Throwable read(@Nullable Throwable failure) {
    if (failure instanceof CompletionException key) {
      UnreadFailures.markRead(key);
    }
    return failure;
  }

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
    if (isCompletedExceptionally() && !isCancelled()) {
      markReadWhenFailed();
    }
    return super.get();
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
      throw wrap(Objects.requireNonNull(read(failed)));
    }
  }

  /** Overrides the method of Java 19 and later, to mark the failure as read. */
  @SuppressWarnings("MissingOverride") // There is none to override in Java 17.
  public @Nullable Throwable exceptionNow() {
    if (!isCompletedExceptionally() || isCancelled()) {
      throw new IllegalStateException("The stage has not failed, or was cancelled");
    }
    Throwable failure = handle((result, thrown) -> thrown).join();
    return failure instanceof CompletionException && failure.getCause() != null
        ? failure.getCause()
        : failure;
  }

  private boolean await(long nanos) throws InterruptedException {
    if (isDone()) {
      return true;
    }
    SuppliedFuture<?> first = task.get();
    return stages.owner.await(
        first == null || first.isDone() ? null : first, nanos, () -> !isDone(), this::park);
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
