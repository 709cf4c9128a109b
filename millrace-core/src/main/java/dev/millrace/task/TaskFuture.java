package dev.millrace.task;

import dev.millrace.internal.queue.Locator;
import dev.millrace.internal.support.Fields;
import dev.millrace.internal.support.TaskFutureAccess;
import dev.millrace.internal.support.WithResult;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A {@link FutureTask} that carries its task's {@link Prioritized priority}, and that a subclass
 * can fail while it is running.
 *
 * <p>The outcome is set once: to a result, a failure or a cancellation. What the task did
 * happens-before a return from {@code get}. An interrupt from {@code cancel(true)} reaches the
 * running thread before {@code run} returns or not at all, so it never hits that thread's next
 * task.
 *
 * <pre>{@code
 * TaskFuture<Integer> answer = new TaskFuture<>(() -> 6 * 7);
 * new Thread(answer).start();
 * System.out.println(answer.get());
 * }</pre>
 *
 * @param <V> the type of the result
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public class TaskFuture<V extends @Nullable Object> extends FutureTask<V> implements Prioritized {
  // The superclass publishes the outcome and parks the waiters. It shows neither its running thread
  // nor whose outcome won, so this class runs the task and picks the winner, in one field:
  //
  //   Idle          -> the running Thread, or an outcome
  //   Thread        -> Idle (runAndReset), an outcome, or an Interruption that holds one
  //   an outcome       SET, CANCELLED or the Throwable
  //
  // Only the thread whose CAS sets an outcome passes it to the superclass. A loser waits
  // for that step, so no method returns with an outcome chosen but not yet visible.
  private static final VarHandle PHASE =
      Fields.handle(MethodHandles.lookup(), "phase", Object.class);

  private static final Idle IDLE_CALLABLE = new Idle(true, null);
  private static final Idle IDLE_RUNNABLE = new Idle(false, null);
  private static final Object SET = new Object();
  private static final Object CANCELLED = new Object();

  /** Stands for a null given to {@code setException}. */
  private static final Object NULL_FAILURE = new Object();

  /** Given to the superclass in place of a Runnable, for which it would allocate an adapter. */
  private static final Callable<?> NEVER_CALLED = () -> true;

  /** Not running. A pool that queues it may register an action to run if it is cancelled. */
  private record Idle(boolean callable, @Nullable Runnable onCancel) {}

  /** An outcome that interrupts the runner, who stays in {@code run} until that is over. */
  private static final class Interruption {
    final Object outcome;

    // Written by the thread that set the outcome.
    volatile @Nullable Thread runner;
    volatile boolean begun;
    @Nullable Throwable thrown;

    Interruption(Object outcome, Thread runner) {
      this.outcome = outcome;
      this.runner = runner;
    }

    /** Interrupts, once. What a subclass of Thread throws is kept until the outcome is visible. */
    void deliver() {
      Thread target = runner;
      if (target != null && !begun) {
        begun = true;
        try {
          target.interrupt();
        } catch (RuntimeException | Error e) {
          thrown = e;
        } finally {
          runner = null;
        }
      }
    }

    void rethrow() {
      if (thrown instanceof Error error) {
        throw error;
      }
      if (thrown instanceof RuntimeException exception) {
        throw exception;
      }
    }
  }

  static {
    TaskFutureAccess.install(
        new TaskFutureAccess() {
          @Override
          public void whenCancelled(Future<?> taskFuture, Runnable action) {
            TaskFuture<?> future = (TaskFuture<?>) taskFuture;
            if (future.phase instanceof Idle idle) {
              future.casPhase(idle, new Idle(idle.callable, action));
            }
          }

          @Override
          public void releaseAbandonedRun(Future<?> taskFuture) {
            ((TaskFuture<?>) taskFuture).casPhase(Thread.currentThread(), IDLE_RUNNABLE);
          }
        });
    // The JVM allocates when it links an atomic access, on first use. Do that now, so that the
    // first task to end while the heap is full can still wake its waiters.
    new TaskFuture<>(NEVER_CALLED).complete(SET, null, false);
    new TaskFuture<>(NEVER_CALLED).complete(NULL_FAILURE, null, false);
    new TaskFuture<>(NEVER_CALLED).complete(CANCELLED, null, false);
  }

  /** The constructors write it without a fence: handing the future to a thread publishes it. */
  @SuppressWarnings("NullAway.Init") // They write it through PHASE.
  private volatile Object phase;

  /** A Callable or a Runnable, as the Idle phase says. Cleared after {@link #done}. */
  private @Nullable Object task;

  /**
   * Creates a future that has not yet run.
   *
   * @param task computes the result when {@link #run} is called
   * @throws NullPointerException if the task is null
   */
  @SuppressWarnings("this-escape") // Only to a VarHandle, for a write that needs no fence.
  public TaskFuture(Callable<V> task) {
    super(Objects.requireNonNull(task, "task"));
    this.task = task;
    PHASE.set(this, IDLE_CALLABLE);
  }

  /**
   * Creates a future that has not yet run, for a task without a result of its own.
   *
   * @param task the work that {@link #run} does
   * @param result what {@code get} gives once the task has returned; may be null
   * @throws NullPointerException if the task is null
   */
  @SuppressWarnings({"this-escape", "unchecked"}) // As above; and no value comes of the cast.
  public TaskFuture(Runnable task, V result) {
    super((Callable<V>) NEVER_CALLED);
    Objects.requireNonNull(task, "task");
    this.task = result == null ? task : new WithResult<>(task, result);
    PHASE.set(this, result == null ? IDLE_RUNNABLE : IDLE_CALLABLE);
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
  @Override
  protected boolean runAndReset() {
    return runOnce(false) && !hasOutcome();
  }

  private boolean runOnce(boolean setsResult) {
    Thread current = Thread.currentThread();
    Object body = task; // Read first: it is cleared only after the phase has left Idle for good.
    Idle idle = claim(current);
    if (idle == null) {
      return false;
    }
    try {
      V result;
      try {
        result = invoke(body, idle.callable);
      } catch (Throwable failure) {
        setException(failure);
        return false;
      }
      if (setsResult) {
        set(result);
      }
      return true;
    } finally {
      release(current, idle);
    }
  }

  /** Makes the caller the runner. Returns null if there is a runner or an outcome already. */
  private @Nullable Idle claim(Thread current) {
    while (true) {
      Object seen = phase;
      if (seen instanceof Idle idle) {
        if (casPhase(idle, current)) {
          return idle;
        }
      } else if (seen instanceof Thread || hasOutcome()) {
        return null;
      } else {
        Thread.yield();
      }
    }
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // The constructors guarantee the types.
  private V invoke(@Nullable Object body, boolean callable) throws Exception {
    if (callable) {
      return ((Callable<V>) body).call();
    }
    ((Runnable) body).run();
    return null;
  }

  /** Undoes {@link #claim}, or waits until the outcome and any interrupt have been delivered. */
  private void release(Thread current, Idle idle) {
    while (true) {
      Object seen = phase;
      if (seen == current) {
        if (casPhase(current, idle)) {
          return;
        }
      } else if (super.isDone()
          && !(seen instanceof Interruption pending && pending.runner != null)) {
        // Read again: the outcome that is visible must be the one that was checked.
        if (seen == phase) {
          return;
        }
      } else {
        Thread.yield();
      }
    }
  }

  private boolean casPhase(Object expected, Object next) {
    return PHASE.compareAndSet(this, expected, next);
  }

  /** Sets the result, unless there is an outcome already. {@link #run} calls this. */
  @Override
  protected void set(V result) {
    complete(SET, result, false);
  }

  /** Sets a failure, unless there is an outcome already. {@link #run} calls this. */
  @Override
  protected void setException(Throwable failure) {
    complete(failure == null ? NULL_FAILURE : failure, null, false);
  }

  /**
   * Sets a failure and interrupts the task if it is running, as {@code cancel(true)} does.
   *
   * @param failure the cause of the {@link ExecutionException} that {@code get} then throws
   * @return false if there was an outcome already
   * @throws NullPointerException if it is null
   */
  protected final boolean failAndInterrupt(Throwable failure) {
    return complete(Objects.requireNonNull(failure, "failure"), null, true);
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return complete(CANCELLED, null, mayInterruptIfRunning);
  }

  private boolean complete(Object outcome, @Nullable V result, boolean interrupt) {
    while (true) {
      Object seen = phase;
      if (seen instanceof Thread || seen instanceof Idle) {
        Interruption interruption =
            interrupt && seen instanceof Thread runner ? new Interruption(outcome, runner) : null;
        if (casPhase(seen, interruption == null ? outcome : interruption)) {
          try {
            publish(seen, outcome, result, interruption);
          } catch (Error failure) {
            boolean published = false;
            try {
              published = super.isDone();
            } catch (StackOverflowError again) {
              // Publishing takes more stack than this call, so it has not happened.
            }
            if (!published) {
              phase = seen; // Roll back, or the threads that lost would spin for ever.
            }
            throw failure;
          }
          return true;
        }
      } else if (hasOutcome()) {
        return false;
      } else {
        Thread.yield();
      }
    }
  }

  @SuppressWarnings("NullAway") // The superclass takes a null result and a null failure.
  private void publish(
      Object before, Object outcome, @Nullable V result, @Nullable Interruption interruption) {
    try {
      // The interrupt belongs after the outcome and before done(), but the superclass does both in
      // one call. A pool's futures, which are Locators, deliver it from done(). Another subclass's
      // done() may wait for the task, so there it goes first, and hasOutcome() is then true.
      if (interruption != null && !(this instanceof Locator)) {
        interruption.deliver();
      }
      if (outcome == SET) {
        super.set(result);
      } else if (outcome == CANCELLED) {
        super.cancel(false);
      } else {
        super.setException(outcome instanceof Throwable failure ? failure : null);
      }
    } finally {
      if (super.isDone()) {
        task = null;
        if (interruption != null) {
          interruption.deliver();
        } else if (outcome == CANCELLED && before instanceof Idle idle && idle.onCancel != null) {
          idle.onCancel.run();
        }
      }
    }
    if (interruption != null) {
      interruption.rethrow();
    }
  }

  /** Called once, by the thread that set the outcome, after the waiters have been woken. */
  @Override
  protected void done() {
    if (phase instanceof Interruption interruption) {
      interruption.deliver();
    }
  }

  private boolean hasOutcome() {
    return super.isDone() || (phase instanceof Interruption interruption && interruption.begun);
  }

  /** Returns SET, CANCELLED or the failure; null if there is no outcome yet. */
  private @Nullable Object outcomeNow() {
    if (!hasOutcome()) {
      return null;
    }
    Object seen = phase;
    return seen instanceof Interruption interruption ? interruption.outcome : seen;
  }

  @Override
  public boolean isDone() {
    return hasOutcome();
  }

  @Override
  public boolean isCancelled() {
    return outcomeNow() == CANCELLED;
  }

  /** {@return the failure if that is the outcome, and otherwise null} */
  protected final @Nullable Throwable failureNow() {
    return outcomeNow() instanceof Throwable failure ? failure : null;
  }

  /** {@return the task as it was given, or null once {@link #done} has returned} */
  protected final @Nullable Object taskNow() {
    Object body = task;
    return body instanceof WithResult<?> adapter ? adapter.task() : body;
  }

  /** {@return the task's priority; 0 if it has none, or once this future is done} */
  @Override
  public int priority() {
    return taskNow() instanceof Prioritized prioritized ? prioritized.priority() : 0;
  }

  @Override
  public V get() throws InterruptedException, ExecutionException {
    throwIfInterrupting();
    return super.get();
  }

  @Override
  public V get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    Objects.requireNonNull(unit, "unit");
    throwIfInterrupting();
    return super.get(timeout, unit);
  }

  /** Reports an outcome that is not yet published, but whose interrupt has been sent. */
  private void throwIfInterrupting() throws ExecutionException {
    if (phase instanceof Interruption interruption && interruption.begun) {
      if (interruption.outcome instanceof Throwable failure) {
        throw new ExecutionException(failure);
      }
      throw new CancellationException();
    }
  }

  /**
   * Waits for the outcome without reporting it.
   *
   * @param nanos the longest wait, in nanoseconds; {@code Long.MAX_VALUE} for no limit
   * @return whether there is an outcome
   * @throws InterruptedException if the caller is interrupted while it waits
   */
  protected final boolean awaitDone(long nanos) throws InterruptedException {
    if (hasOutcome()) {
      return true;
    }
    try {
      if (nanos == Long.MAX_VALUE) {
        super.get();
      } else {
        super.get(nanos, TimeUnit.NANOSECONDS);
      }
      return true;
    } catch (ExecutionException | CancellationException | TimeoutException notReported) {
      return hasOutcome();
    }
  }

  @Override
  public String toString() {
    Object body = taskNow();
    if (super.isDone() || body == null) {
      return super.toString();
    }
    String identity = getClass().getName() + "@" + Integer.toHexString(hashCode());
    return identity + "[Not completed, task = " + body + "]";
  }
}
