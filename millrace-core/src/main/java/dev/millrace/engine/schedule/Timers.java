package dev.millrace.engine.schedule;

import dev.millrace.engine.admission.Admission;
import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.execution.TaskCompletion.Disposal;
import dev.millrace.engine.helper.JvmExit;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.PoolCounters;
import dev.millrace.engine.report.PoolLog;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.engine.worker.WorkerPool;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.timer.TimerGate;
import dev.millrace.internal.timer.TimerQueue;
import dev.millrace.policy.Repeat;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Creates, submits and requeues a scheduler's timers, and cancels them as the shutdown policies of
 * {@code ScheduledThreadPoolExecutor} require.
 */
public final class Timers {
  // The three policies, which the user may set at any time.
  public volatile boolean removeOnCancel;
  public volatile boolean delayedOutliveShutdown;
  public volatile boolean periodicOutliveShutdown;

  // Timers reach these through one reference to this object, which keeps each timer small.
  final RunState state;
  final TerminationGuard guard;
  final PoolCounters counters;
  final TaskOwner owner;
  final TimerTaskQueue queue;
  final WorkerRegistry registry;

  private final PoolTraits traits;
  private final PoolHooks hooks;
  private final PoolLog log;
  private final WrapperTracker wrappers;
  private final TaskCompletion completion;
  private final WorkerPool workers;
  private final Admission admission;
  private final boolean carriesContext;

  public Timers(
      PoolOptions options,
      PoolHooks hooks,
      RunState state,
      TerminationGuard guard,
      PoolLog log,
      PoolCounters counters,
      WrapperTracker wrappers,
      TaskOwner owner,
      TaskCompletion completion,
      TimerTaskQueue queue,
      WorkerRegistry registry,
      WorkerPool workers,
      Admission admission) {
    this.traits = options.config.traits;
    this.hooks = hooks;
    this.state = state;
    this.guard = guard;
    this.log = log;
    this.counters = counters;
    this.wrappers = wrappers;
    this.owner = owner;
    this.completion = completion;
    this.queue = queue;
    this.registry = registry;
    this.workers = workers;
    this.admission = admission;
    this.carriesContext = !options.propagators.isEmpty();
    this.removeOnCancel = traits.dropsTimersEarly() && !owner.hasExecuteHooks();
    this.delayedOutliveShutdown = !traits.dropsTimersEarly();
    Preload.beforeFirstUse(ScheduledTask.class, PeriodicTask.class);
  }

  /** Returns whether a new timer may need a wrapper: for context, a decorator or a parent. */
  private boolean mayWrap() {
    return carriesContext
        || AgentContext.PRESENT
        || hooks.isSubclassed()
        || (traits.lendsSlots() && registry.isWorkerThread());
  }

  public <V extends @Nullable Object> RunnableScheduledFuture<V> once(
      Callable<V> task, long delay, TimeUnit unit) {
    long delayNanos = unit.toNanos(delay);
    return mayWrap()
        ? new WrappableTask<>(this, task, now(), delayNanos)
        : new ScheduledTask<>(this, task, now(), delayNanos);
  }

  public RunnableScheduledFuture<?> once(Runnable task, long delay, TimeUnit unit) {
    long delayNanos = unit.toNanos(delay);
    SubmittedFuture<?> carried = wrappers.arrived(Objects.requireNonNull(task, "task"), owner);
    if (carried == null) {
      return mayWrap()
          ? new WrappableTask<@Nullable Object>(this, task, null, now(), delayNanos)
          : new ScheduledTask<@Nullable Object>(this, task, null, now(), delayNanos);
    }
    CarrierTask carrier = new CarrierTask(this, task, carried, now(), delayNanos);
    carried.timer = carrier;
    carried.setEntry(task == carried ? null : task);
    return carrier;
  }

  public RunnableScheduledFuture<?> periodic(
      Runnable task, long firstDelay, long period, TimeUnit unit, boolean fixedRate) {
    Objects.requireNonNull(task, "task");
    long delayNanos = unit.toNanos(firstDelay);
    if (period <= 0) {
      throw new IllegalArgumentException(
          (fixedRate ? "period" : "delay") + " must be positive, but was " + period + " " + unit);
    }
    return new PeriodicTask(this, task, now(), delayNanos, unit.toNanos(period), fixedRate);
  }

  public RunnableScheduledFuture<?> repeating(Repeat schedule, Runnable job) {
    return new RepeatingTask(this, schedule, Objects.requireNonNull(job, "job"), now());
  }

  /** Returns the queue's gate, or null unless the clock is manual. */
  public @Nullable TimerGate gate() {
    return queue.timers.gate();
  }

  long now() {
    return queue.timers.now();
  }

  /** Submits a timer together with the object that {@code decorateTask} returned for it. */
  public <V extends @Nullable Object> RunnableScheduledFuture<V> admit(
      RunnableScheduledFuture<V> timer, RunnableScheduledFuture<V> decorated) {
    Objects.requireNonNull(decorated, "decorateTask returned null");
    ScheduledTask<V> ours = (ScheduledTask<V>) timer;
    if (decorated != timer && ours.isPeriodic()) {
      wrappers.link(decorated, ours); // In case the user puts it back into the queue.
    }
    admission.admit(decorated, ours, ours.isPeriodic() || !(ours instanceof WrappableTask));
    return decorated;
  }

  /** Returns this scheduler's timer behind a task or a decorator, or null if there is none. */
  @Nullable ScheduledTask<?> timerOf(Runnable task) {
    return wrappers.futureOf(task) instanceof ScheduledTask<?> timer && timer.scheduler == this
        ? timer
        : null;
  }

  /** Returns whether the run state allows a timer that is due to run. */
  boolean mayRun(ScheduledTask<?> timer) {
    int now = state.state();
    return now == RunState.RUNNING
        || (now == RunState.SHUTDOWN && (periodicOutliveShutdown || !timer.isPeriodic()));
  }

  /** Queues a timer again, or cancels it if it may not run. The caller holds termination off. */
  void requeue(ScheduledTask<?> timer) {
    if (!mayRun(timer)) {
      cancelUnqueued(List.of(timer.entry()));
      return;
    }
    queue.timers.requeue(timer);
    // The volatile write that unlocked the stripe pairs with the atomic update in cancel() and the
    // change of state in shutdown(): either they find the timer, or the reads below see their
    // write.
    if (mayRun(timer) && workers.needsWorker()) {
      workers.addCoreWorker(); // If the pool has stopped first, the check below sees it.
    }
    if (mayRun(timer)) {
      withdrawIfCancelled(timer);
    } else {
      cancel(List.of(timer));
    }
  }

  /** After shutdown a cancelled timer does not delay termination, whatever the policy. */
  void withdrawIfCancelled(ScheduledTask<?> timer) {
    if (timer.isCancelled() && (removeOnCancel || !(state.isRunning() || isDueForHooks(timer)))) {
      owner.withdraw(timer);
    }
  }

  private boolean isDueForHooks(ScheduledTask<?> timer) {
    return owner.hasExecuteHooks() && timer.deadline() <= now();
  }

  /** Removes the timers that do not outlive the shutdown. The caller holds termination off. */
  public void shutdown() {
    long now = now();
    if (!queue.isEmpty()) {
      HeapGuard.check(); // A timer that has left the queue hangs unless it is cancelled too.
      cancel(queue.pending(timer -> timer.isAnyCancelled() || !outlivesShutdown(timer, now)));
    }
  }

  private boolean outlivesShutdown(ScheduledTask<?> timer, long now) {
    return timer.isPeriodic()
        ? periodicOutliveShutdown
        : delayedOutliveShutdown || timer.deadline() <= now;
  }

  /**
   * Cancels the timers that would keep an exiting JVM alive. A container's shutdown hook calls
   * {@code close()} if a bean has that method, where it would call {@code shutdown()} otherwise.
   */
  public void jvmExits() {
    periodicOutliveShutdown = false;
    shutdown();
    long horizon = TimerQueue.after(now(), JvmExit.GRACE_NANOS);
    List<ScheduledTask<?>> distant = queue.pending(timer -> timer.deadline() > horizon);
    cancel(distant);
    if (!distant.isEmpty() && !traits.dropsTimersEarly()) { // A builder's has just logged it.
      log.warn(
          Topic.SHUTDOWN,
          "cancelled " + distant.size() + " timers that were pending as the JVM exited.");
    }
  }

  /** Removes and cancels timers because of the shutdown. */
  private void cancel(List<ScheduledTask<?>> unwanted) {
    List<Runnable> live = new ArrayList<>(unwanted.size());
    for (ScheduledTask<?> timer : unwanted) {
      Runnable entry = timer.entry();
      if (!queue.timers.remove(timer)) {
        continue;
      }
      if (timer.isAnyCancelled()) {
        completion.end(entry, Outcome.CANCELLED);
      } else {
        live.add(entry);
      }
    }
    cancelUnqueued(live);
  }

  /** For a periodic task that was running at shutdown, its next run is what counts as cancelled. */
  private void cancelUnqueued(List<Runnable> entries) {
    completion.endAll(entries, Outcome.CANCELLED, Disposal.CANCEL, "the pool is shut down");
    if (!entries.isEmpty() && traits.dropsTimersEarly()) {
      log.warn(
          Topic.SHUTDOWN, "cancelled " + entries.size() + " timers that were pending at shutdown.");
    }
  }
}
