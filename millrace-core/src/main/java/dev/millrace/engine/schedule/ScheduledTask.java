package dev.millrace.engine.schedule;

import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.internal.support.Fields;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A task that is to run once, at a set time. It is its own entry in the timing wheel. */
class ScheduledTask<V extends @Nullable Object> extends PoolFuture<V>
    implements RunnableScheduledFuture<V>, Timer {
  private static final VarHandle DEADLINE =
      Fields.handle(MethodHandles.lookup(), "deadline", long.class);

  final Timers scheduler;

  /** A periodic task's worker changes it between runs. Queueing the task publishes each write. */
  private volatile long deadline;

  private long sequence;

  ScheduledTask(Timers scheduler, Callable<V> task, long now, long delayNanos) {
    super(task);
    this.scheduler = scheduler;
    this.sequence = now;
    setDeadline(TimerQueue.after(now, delayNanos));
  }

  ScheduledTask(Timers scheduler, Runnable task, V result, long now, long delayNanos) {
    super(task, result);
    this.scheduler = scheduler;
    this.sequence = now;
    setDeadline(TimerQueue.after(now, delayNanos));
  }

  @Override
  public Runnable entry() {
    return this;
  }

  @Override
  public void setEntry(@Nullable Runnable wrapper) {
    throw new IllegalStateException("Only a WrappableTask can be wrapped");
  }

  @Override
  public final TaskOwner owner() {
    return scheduler.owner;
  }

  @Override
  public final long deadline() {
    return deadline;
  }

  final void setDeadline(long deadline) {
    DEADLINE.setOpaque(this, deadline);
  }

  @Override
  public final long sequence() {
    return sequence;
  }

  @Override
  public final void setSequence(long sequence) {
    this.sequence = sequence;
  }

  @Override
  public boolean isPeriodic() {
    return false;
  }

  @Override
  public final long getDelay(TimeUnit unit) {
    return unit.convert(deadline - scheduler.now(), TimeUnit.NANOSECONDS);
  }

  @Override
  public final int compareTo(Delayed other) {
    if (other instanceof ScheduledTask<?> timer && timer.scheduler == scheduler) {
      return Timer.compare(this, timer);
    }
    return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
  }

  @Override
  public long nanosUntilDue() {
    boolean due = deadline <= scheduler.now();
    return due ? 0 : Math.max(scheduler.queue.timers.realNanosUntil(deadline), 1);
  }

  @Override
  public @Nullable SubmittedFuture<?> submitted() {
    return null;
  }

  @Override
  public final @Nullable Runnable executedTask() {
    return !isPeriodic() && submitted() == null && taskNow() instanceof Runnable task ? task : null;
  }

  @Override
  public final boolean cancel(boolean mayInterruptIfRunning) {
    if (!scheduler.state.isRunning()) {
      StackGuard.checkForSlowPath(); // Termination may be waiting for this timer alone.
    }
    return super.cancel(mayInterruptIfRunning);
  }

  /** Returns the object that {@code getQueue()} shows: this timer, or its decorator. */
  final Runnable visibleTask() {
    return QueuedTask.taskOf(entry());
  }

  final boolean isDecorated() {
    return visibleTask() != this;
  }

  /** Records whether the user has taken this timer out of the queue. */
  void setHeldByUser(boolean held) {}

  /** Returns whether this timer or its decorator is cancelled; a decorator may not delegate. */
  final boolean isAnyCancelled() {
    return isCancelled()
        || (isDecorated() && visibleTask() instanceof Future<?> outer && outer.isCancelled());
  }

  @Override
  protected void onDone() {
    scheduler.withdrawIfCancelled(this);
    // Release the captured context. Keep a decorator, since getQueue() may still have to show it.
    AgentContext.release(entry());
    if (entry() instanceof QueuedTask queued && queued.task == this) {
      setEntry(null);
    }
  }
}
