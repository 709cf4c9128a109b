package dev.millrace.task;

import dev.millrace.internal.support.Fields;
import dev.millrace.internal.support.WithResult;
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
  private static final VarHandle STATE = Fields.handle(MethodHandles.lookup(), "state", int.class);
  private static final VarHandle RUNNER =
      Fields.handle(MethodHandles.lookup(), "runner", Object.class);
  private static final VarHandle WAITERS =
      Fields.handle(MethodHandles.lookup(), "waiters", Waiters.class);

  // The state leaves one of the first two values once, for one of the last three. If there is a
  // result or a failure to store, it passes through STORING.
  private static final int TO_CALL = 0;
  private static final int TO_RUN = 1;
  private static final int STORING = 2;
  private static final int SUCCEEDED = 3;
  private static final int FAILED = 4;
  private static final int CANCELLED = 5;

  /** Added to the state by an outcome that interrupts the runner. */
  private static final int INTERRUPTS = 8;

  /** Stands in {@code runner} while the thread that was there is being interrupted. */
  private static final Object INTERRUPTING = new Object();

  /** Those who must hear of the outcome: the waiting threads, and perhaps a pool. */
  private static final class Waiters extends CountDownLatch {
    volatile @Nullable Runnable pool;

    Waiters() {
      super(1);
    }
  }

  private volatile int state;

  /** The result or the failure. Written while STORING, and published by the next state. */
  private @Nullable Object outcome;

  /**
   * Null, the running thread, or INTERRUPTING. The runner cannot leave while it is INTERRUPTING.
   */
  private volatile @Nullable Object runner;

  /** Made by the first thread that has to wait, so a future that nobody waits for has none. */
  private volatile @Nullable Waiters waiters;

  /** A Callable, or under TO_RUN a Runnable. Cleared after {@link #done}. */
  private @Nullable Object task;

  /** Creates a future that will call the given task. */
  public TaskFuture(Callable<V> task) {
    this.task = Objects.requireNonNull(task, "task");
  }

  /** Creates a future that will run the given task and then have the given result. */
  @SuppressWarnings("this-escape") // Only to a VarHandle, for a write that needs no fence.
  public TaskFuture(Runnable task, V result) {
    Objects.requireNonNull(task, "task");
    this.task = result == null ? task : new WithResult<>(task, result);
    STATE.set(this, result == null ? TO_RUN : TO_CALL);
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
    return runOnce(false) && !isDone();
  }

  private boolean runOnce(boolean setsResult) {
    Thread current = Thread.currentThread();
    if (isDone() || !RUNNER.compareAndSet(this, null, current)) {
      return false;
    }
    try {
      Object body = task;
      // The claim above is a full fence, paired with the one in complete(): either we see the
      // cancellation here, or the canceller sees us and interrupts.
      int seen = state;
      if (body == null || seen > TO_RUN) {
        return false;
      }
      V result;
      try {
        result = invoke(body, seen);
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

  @SuppressWarnings({"unchecked", "NullAway"}) // The constructors saw to the types.
  private V invoke(Object body, int state) throws Exception {
    if (state == TO_CALL) {
      return ((Callable<V>) body).call();
    }
    ((Runnable) body).run();
    return null;
  }

  private void leave(Thread current) {
    int seen = state;
    if (seen > TO_RUN && seen < INTERRUPTS) {
      RUNNER.setOpaque(this, null); // Nobody can start an interrupt any more.
      return;
    }
    while (!RUNNER.compareAndSet(this, current, null)) {
      Thread.yield();
    }
  }

  /** Sets the result, unless there is an outcome already. {@link #run} calls this. */
  protected void set(V result) {
    complete(SUCCEEDED, result, false);
  }

  /** Sets a failure, unless there is an outcome already. {@link #run} calls this. */
  protected void setException(Throwable failure) {
    complete(FAILED, Objects.requireNonNull(failure, "failure"), false);
  }

  /**
   * Sets a failure and interrupts the task if it is running, as {@code cancel(true)} does.
   *
   * @return false if there was an outcome already
   */
  protected final boolean failAndInterrupt(Throwable failure) {
    return complete(FAILED, Objects.requireNonNull(failure, "failure"), true);
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return complete(CANCELLED, null, mayInterruptIfRunning);
  }

  private boolean complete(int newState, @Nullable Object value, boolean interrupt) {
    int flag = interrupt ? INTERRUPTS : 0;
    int seen = state;
    if (seen > TO_RUN
        || !STATE.compareAndSet(this, seen, (value == null ? newState : STORING) + flag)) {
      return false;
    }
    if (value != null) {
      outcome = value;
      state = newState + flag;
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
      task = null;
    }
  }

  /** The engine reaches this from within the module, to learn of a cancellation in its queue. */
  @SuppressWarnings("unused")
  private void whenDone(Runnable action) {
    if (!isDone()) {
      latch().pool = action;
    }
  }

  /** Called once, by the thread that set the outcome, after the waiters have been woken. */
  protected void done() {}

  @Override
  public boolean isDone() {
    return state > TO_RUN;
  }

  @Override
  public boolean isCancelled() {
    return (state & ~INTERRUPTS) == CANCELLED;
  }

  /** Returns the state without its flag, once that is not STORING, which lasts two writes. */
  private int settledState() {
    int seen = state & ~INTERRUPTS;
    while (seen == STORING) {
      Thread.yield();
      seen = state & ~INTERRUPTS;
    }
    return seen;
  }

  /** Returns the failure if that is the outcome, and otherwise null. */
  protected final @Nullable Throwable failureNow() {
    return settledState() == FAILED ? (Throwable) outcome : null;
  }

  /** Returns the task as it was given, or null once {@link #done} has returned. */
  protected final @Nullable Object taskNow() {
    Object body = task;
    return body instanceof WithResult<?> adapter ? adapter.task() : body;
  }

  /** Returns the task's priority; 0 if it has none, or once this future is done. */
  @Override
  public int priority() {
    return taskNow() instanceof Prioritized ranked ? ranked.priority() : 0;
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
    if (!isDone()) {
      CountDownLatch latch = latch();
      if (isDone()) {
        return true;
      }
      if (nanos != Long.MAX_VALUE) {
        return latch.await(nanos, TimeUnit.NANOSECONDS) || isDone();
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
    return switch (settledState()) {
      case CANCELLED -> throw new CancellationException("The task was cancelled");
      case FAILED -> throw new ExecutionException((Throwable) outcome);
      default -> (V) outcome;
    };
  }

  @Override
  public String toString() {
    Object body = taskNow();
    String status =
        switch (settledState()) {
          case SUCCEEDED -> "Completed normally";
          case FAILED -> "Completed exceptionally: " + outcome;
          case CANCELLED -> "Cancelled";
          default -> body == null ? "Not completed" : "Not completed, task = " + body;
        };
    return super.toString() + "[" + status + "]";
  }
}
