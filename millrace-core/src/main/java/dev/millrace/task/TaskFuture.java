package dev.millrace.task;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A task and its result. It has the constructors, protected methods and outcomes of {@link
 * java.util.concurrent.FutureTask}, and carries its task's {@link Prioritized priority}.
 *
 * <p>The outcome is set once: to a result, a failure or a cancellation. What the task did
 * happens-before a return from {@code get}. An interrupt from {@code cancel(true)} reaches the
 * running thread before {@code run} returns or not at all, so it never hits that thread's next
 * task.
 *
 * @param <V> the type of the result
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public class TaskFuture<V extends @Nullable Object> implements RunnableFuture<V>, Prioritized {
  private static final VarHandle OUTCOME = handle("outcome", Object.class);
  private static final VarHandle RUNNER = handle("runner", Object.class);
  private static final VarHandle WAITERS = handle("waiters", Waiters.class);

  private static final Object NULL_RESULT = new Object();
  private static final Abnormal CANCELLED = new Abnormal(null, false);
  private static final Abnormal INTERRUPTED = new Abnormal(null, true);

  /** Stands in {@code runner} while the thread that was there is being interrupted. */
  private static final Object INTERRUPTING = new Object();

  /** A failure, or with no cause a cancellation. */
  private record Abnormal(@Nullable Throwable cause, boolean interrupts) {}

  /** Those who must hear of the outcome: the waiting threads, and perhaps a pool. */
  private static final class Waiters extends CountDownLatch {
    volatile @Nullable Runnable pool;

    Waiters() {
      super(1);
    }
  }

  private record WithResult<V extends @Nullable Object>(Runnable task, V result)
      implements Callable<V> {
    @Override
    public V call() {
      task.run();
      return result;
    }
  }

  /** Null, and then for ever the result, NULL_RESULT or an Abnormal. */
  private volatile @Nullable Object outcome;

  /**
   * Null, the running thread, or INTERRUPTING. The runner cannot leave while it is INTERRUPTING.
   */
  private volatile @Nullable Object runner;

  /** Made by the first thread that has to wait, so a future that nobody waits for has none. */
  private volatile @Nullable Waiters waiters;

  /** Cleared by the thread that sets the outcome, after {@link #done}. */
  private @Nullable Callable<V> callable;

  /** Creates a future that will call the given task. */
  public TaskFuture(Callable<V> task) {
    callable = Objects.requireNonNull(task, "task");
  }

  /** Creates a future that will run the given task and then have the given result. */
  public TaskFuture(Runnable task, V result) {
    this(new WithResult<>(Objects.requireNonNull(task, "task"), result));
  }

  @Override
  public void run() {
    runOnce(true);
  }

  /**
   * Runs the task without setting a result, so that it can be run again.
   *
   * @return whether it ran, returned normally and has not been cancelled
   */
  protected boolean runAndReset() {
    return runOnce(false) && outcome == null;
  }

  private boolean runOnce(boolean setsResult) {
    Thread current = Thread.currentThread();
    if (outcome != null || !RUNNER.compareAndSet(this, null, current)) {
      return false;
    }
    try {
      Callable<V> task = callable;
      // The claim above is a full fence, paired with the one in complete(): either we see the
      // cancellation here, or the canceller sees us and interrupts.
      if (task == null || outcome != null) {
        return false;
      }
      V result;
      try {
        result = task.call();
      } catch (Throwable failure) {
        setException(failure);
        return false;
      }
      if (setsResult) {
        set(result);
      }
      return true;
    } finally {
      leave(current);
    }
  }

  private void leave(Thread current) {
    Object seen = outcome;
    if (seen != null && !(seen instanceof Abnormal abnormal && abnormal.interrupts())) {
      RUNNER.setOpaque(this, null); // Nobody can start an interrupt any more.
      return;
    }
    while (!RUNNER.compareAndSet(this, current, null)) {
      Thread.yield();
    }
  }

  /** Sets the result, unless there is an outcome already. {@link #run} calls this. */
  protected void set(V result) {
    complete(result == null ? NULL_RESULT : result, false);
  }

  /** Sets a failure, unless there is an outcome already. {@link #run} calls this. */
  protected void setException(Throwable failure) {
    complete(new Abnormal(Objects.requireNonNull(failure, "failure"), false), false);
  }

  /**
   * Sets a failure and interrupts the task if it is running, as {@code cancel(true)} does.
   *
   * @return false if there was an outcome already
   */
  protected final boolean failAndInterrupt(Throwable failure) {
    return complete(new Abnormal(Objects.requireNonNull(failure, "failure"), true), true);
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return complete(mayInterruptIfRunning ? INTERRUPTED : CANCELLED, mayInterruptIfRunning);
  }

  private boolean complete(Object newOutcome, boolean interrupt) {
    if (!OUTCOME.compareAndSet(this, null, newOutcome)) {
      return false;
    }
    try {
      if (interrupt) {
        interruptRunner();
      }
    } finally {
      finish();
    }
    return true;
  }

  private void interruptRunner() {
    if (runner instanceof Thread thread && RUNNER.compareAndSet(this, thread, INTERRUPTING)) {
      try {
        thread.interrupt();
      } finally {
        runner = thread;
      }
    }
  }

  private void finish() {
    // Read after the outcome was swapped in, and paired with latch(): either we see the latch, or
    // its maker sees the outcome.
    Waiters latch = waiters;
    try {
      if (latch != null) {
        latch.countDown();
        Runnable pool = latch.pool;
        latch.pool = null;
        if (pool != null) {
          pool.run();
        }
      }
      done();
    } finally {
      callable = null;
    }
  }

  /** The engine reaches this from within the module, to learn of a cancellation in its queue. */
  @SuppressWarnings("unused")
  private void whenDone(Runnable action) {
    if (outcome == null) {
      latch().pool = action;
    }
  }

  /** Called once, by the thread that set the outcome, after the waiters have been woken. */
  protected void done() {}

  @Override
  public boolean isDone() {
    return outcome != null;
  }

  @Override
  public boolean isCancelled() {
    return outcome instanceof Abnormal abnormal && abnormal.cause() == null;
  }

  /** Returns the failure if that is the outcome, and otherwise null. */
  protected final @Nullable Throwable failureNow() {
    return outcome instanceof Abnormal abnormal ? abnormal.cause() : null;
  }

  /** Returns the task as it was given, or null once {@link #done} has returned. */
  protected final @Nullable Object taskNow() {
    Callable<V> task = callable;
    return task instanceof WithResult<V> adapter ? adapter.task() : task;
  }

  /** Returns the task's priority; 0 if it has none, or once this future is done. */
  @Override
  public int priority() {
    return taskNow() instanceof Prioritized task ? task.priority() : 0;
  }

  @Override
  public V get() throws InterruptedException, ExecutionException {
    awaitDone(Long.MAX_VALUE);
    return report();
  }

  @Override
  public V get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!awaitDone(unit.toNanos(timeout))) {
      throw new TimeoutException("The task was not done within " + timeout + " " + unit);
    }
    return report();
  }

  /**
   * Waits for the outcome without reporting it. {@code Long.MAX_VALUE} means no time limit.
   *
   * @return whether there is an outcome
   */
  protected final boolean awaitDone(long nanos) throws InterruptedException {
    if (outcome == null) {
      CountDownLatch latch = latch();
      if (outcome != null) {
        return true;
      }
      if (nanos != Long.MAX_VALUE) {
        return latch.await(nanos, TimeUnit.NANOSECONDS) || outcome != null;
      }
      latch.await();
    }
    return true;
  }

  /** Returns the latch. The caller must look at the outcome again before it waits. */
  private Waiters latch() {
    if (waiters == null) {
      WAITERS.compareAndSet(this, null, new Waiters());
    }
    return Objects.requireNonNull(waiters);
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // What set() was given, null included, was a V.
  private V report() throws ExecutionException {
    Object seen = outcome;
    if (seen instanceof Abnormal abnormal) {
      if (abnormal.cause() == null) {
        throw new CancellationException("The task was cancelled");
      }
      throw new ExecutionException(abnormal.cause());
    }
    return seen == NULL_RESULT ? null : (V) seen;
  }

  @Override
  public String toString() {
    Object task = taskNow();
    Object seen = outcome;
    String status;
    if (seen == null) {
      status = task == null ? "Not completed" : "Not completed, task = " + task;
    } else if (seen instanceof Abnormal abnormal) {
      status =
          abnormal.cause() == null ? "Cancelled" : "Completed exceptionally: " + abnormal.cause();
    } else {
      status = "Completed normally";
    }
    return super.toString() + "[" + status + "]";
  }

  private static VarHandle handle(String field, Class<?> type) {
    try {
      return MethodHandles.lookup().findVarHandle(TaskFuture.class, field, type);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }
}
