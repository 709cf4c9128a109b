package dev.millrace.engine.schedule;

import dev.millrace.engine.admission.Admission;
import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.report.PoolCounters;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.engine.worker.WorkerPool;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.policy.Repeat;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Makes a scheduler's timers and submits them. It is also what a timer knows of its scheduler. */
public final class Timers {
  public final TimerPolicies policies;
  final RunState state;
  final TerminationGuard guard;
  final PoolCounters counters;
  final WrapperTracker wrappers;
  final TaskOwner owner;
  final TimerTaskQueue queue;
  final WorkerRegistry registry;
  final WorkerPool workers;
  private final PoolHooks hooks;
  private final Admission admission;
  private final boolean carriesContext;

  public Timers(
      PoolHooks hooks,
      RunState state,
      TerminationGuard guard,
      PoolCounters counters,
      WrapperTracker wrappers,
      TaskOwner owner,
      TimerTaskQueue queue,
      TimerPolicies policies,
      WorkerRegistry registry,
      WorkerPool workers,
      Admission admission,
      boolean carriesContext) {
    this.hooks = hooks;
    this.state = state;
    this.guard = guard;
    this.counters = counters;
    this.wrappers = wrappers;
    this.owner = owner;
    this.queue = queue;
    this.policies = policies;
    this.registry = registry;
    this.workers = workers;
    this.admission = admission;
    this.carriesContext = carriesContext;
    Preload.beforeFirstUse(ScheduledTask.class, PeriodicTask.class);
  }

  /** A timer that one of the pool's own tasks makes is wrapped too, as a child of that task. */
  private boolean mayWrap() {
    return carriesContext
        || AgentContext.PRESENT
        || hooks.isSubclassed()
        || registry.isWorkerThread();
  }

  /** Makes a one-shot timer. */
  public <V extends @Nullable Object> RunnableScheduledFuture<V> once(
      Callable<V> task, long delay, TimeUnit unit) {
    long delayNanos = unit.toNanos(delay);
    return mayWrap()
        ? new WrappableTask<>(this, task, now(), delayNanos)
        : new ScheduledTask<>(this, task, now(), delayNanos);
  }

  /** Makes a one-shot timer with no result. */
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

  /** Makes a periodic timer. */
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

  /** Makes the timer of a repeating job. */
  public RunnableScheduledFuture<?> repeating(Repeat schedule, Runnable job) {
    Objects.requireNonNull(job, "job");

    return new RepeatingTask(this, schedule, job, now());
  }

  long now() {
    return queue.timers.now();
  }

  /** Accepts a timer made here under the object that {@code decorateTask} made of it. */
  public <V extends @Nullable Object> RunnableScheduledFuture<V> admit(
      RunnableScheduledFuture<V> timer, RunnableScheduledFuture<V> decorated) {
    Objects.requireNonNull(decorated, "decorateTask returned null");
    ScheduledTask<V> ours = (ScheduledTask<V>) timer;
    if (decorated != timer && ours.isPeriodic()) {
      wrappers.link(decorated, ours); // In case the user puts it back into the queue.
    }
    admission.admit(decorated, ours, ours.isPeriodic());
    return decorated;
  }
}
