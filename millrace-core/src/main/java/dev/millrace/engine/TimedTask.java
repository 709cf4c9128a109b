package dev.millrace.engine;

import dev.millrace.internal.support.Fields;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A task that is to run once, at a set time. It is its own entry in the timing wheel. */
class TimedTask<V extends @Nullable Object> extends PoolFuture<V>
    implements RunnableScheduledFuture<V>, Timer {
  private static final VarHandle DEADLINE =
      Fields.handle(MethodHandles.lookup(), "deadline", long.class);

  /** The constructor's write needs no fence. A periodic task's worker changes it between runs. */
  private volatile long deadline;

  private long sequence;

  TimedTask(Engine engine, Callable<V> task, long now, long delayNanos) {
    super(engine, task);
    this.sequence = now;
    DEADLINE.set(this, TimerQueue.after(now, delayNanos));
  }

  TimedTask(Engine engine, Runnable task, V result, long now, long delayNanos) {
    super(engine, task, result);
    this.sequence = now;
    DEADLINE.set(this, TimerQueue.after(now, delayNanos));
  }

  @Override
  Runnable entry() {
    return this;
  }

  @Override
  void travelsAs(@Nullable Runnable wrapper) {
    throw new IllegalStateException("Only a WrappableTask can be wrapped");
  }

  final TimerTaskQueue queue() {
    return (TimerTaskQueue) engine.queue;
  }

  @Override
  public final long deadline() {
    return deadline;
  }

  final void setDeadline(long deadline) {
    this.deadline = deadline;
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
    return unit.convert(deadline - queue().timers.now(), TimeUnit.NANOSECONDS);
  }

  @Override
  public final int compareTo(Delayed other) {
    if (other instanceof TimedTask<?> timer && timer.engine == engine) {
      return Timer.compare(this, timer);
    }
    return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
  }

  @Override
  long nanosUntilDue() {
    boolean due = deadline <= queue().timers.now();
    return due ? 0 : Math.max(queue().timers.realNanosUntil(deadline), 1);
  }

  @Override
  @Nullable SubmittedFuture<?> submitted() {
    return null;
  }

  @Override
  final @Nullable Runnable executedTask() {
    return taskNow() instanceof Runnable task && !isPeriodic() && submitted() == null ? task : null;
  }

  @Override
  public final boolean cancel(boolean mayInterruptIfRunning) {
    if (!engine.state.isRunning()) {
      StackGuard.checkForSlowPath(); // Termination may be waiting for this timer alone.
    }
    return super.cancel(mayInterruptIfRunning);
  }

  /** After shutdown a cancelled timer does not delay termination, whatever the policy. */
  final void withdrawIfCancelled() {
    if (isCancelled()
        && (queue().removeOnCancel || !(engine.state.isRunning() || isDueForHooks()))) {
      engine.departures.withdraw(this);
    }
  }

  private boolean isDueForHooks() {
    return engine.submissions.hooksSeeAll && deadline <= queue().timers.now();
  }

  @Override
  protected void done() {
    super.done();
    withdrawIfCancelled();
    // The context is let go. A decorator is kept, since the queue may still have to show it.
    engine.bareContexts.release(entry());
    if (entry() instanceof Envelope envelope && envelope.task == this) {
      travelsAs(null);
    }
  }
}
