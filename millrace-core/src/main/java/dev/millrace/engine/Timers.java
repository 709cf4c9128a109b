package dev.millrace.engine;

import dev.millrace.internal.timer.TimerQueue;
import dev.millrace.policy.Repeat;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What a scheduler adds to the {@link Engine}: making timers, and the policies on them. */
public final class Timers {
  /** The engine that runs the timers. */
  public final Engine engine;

  private final TimerTaskQueue queue;
  private final Host host;
  private final boolean carriesContext;

  /** Creates a scheduler's engine. A null clock is the system's. */
  public Timers(Setup setup, Host host, @Nullable LongSupplier clock) {
    setup.queueKind = Setup.QueueKind.TIMERS;
    engine =
        new Engine(setup, host, parts -> new TimerTaskQueue(parts, setup.queueCapacity, clock));
    queue = (TimerTaskQueue) engine.queue;
    queue.removeOnCancel &= !host.overridesHooks();
    this.host = host;
    carriesContext = !setup.propagators.isEmpty() || AgentContext.PRESENT;
  }

  /** A timer that one of the pool's own tasks makes is wrapped too, as a child of that task. */
  private boolean mayWrap() {
    return carriesContext || host.isSubclassed() || Worker.current(engine) != null;
  }

  /** Returns the capacity, or throws if a scheduler cannot have it. */
  public static int checkCapacity(int capacity) {
    if (capacity < 1) {
      throw new IllegalArgumentException(
          "queueCapacity of a scheduler must be 1 or more, but was " + capacity);
    }
    return capacity;
  }

  /** Makes a one-shot timer. */
  public <V extends @Nullable Object> RunnableScheduledFuture<V> once(
      Callable<V> task, long delay, TimeUnit unit) {
    long delayNanos = unit.toNanos(delay);
    return mayWrap()
        ? new WrappableTask<>(engine, task, now(), delayNanos)
        : new TimedTask<>(engine, task, now(), delayNanos);
  }

  /** Makes a one-shot timer with no result. */
  public RunnableScheduledFuture<?> once(Runnable task, long delay, TimeUnit unit) {
    long delayNanos = unit.toNanos(delay);
    SubmittedFuture<?> carried = engine.admission.futureBehind(task);
    if (carried == null) {
      return mayWrap()
          ? new WrappableTask<@Nullable Object>(engine, task, null, now(), delayNanos)
          : new TimedTask<@Nullable Object>(engine, task, null, now(), delayNanos);
    }
    CarrierTask carrier = new CarrierTask(engine, task, carried, now(), delayNanos);
    carried.timer = carrier;
    carried.travelsAs(task == carried ? null : task);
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
    return new PeriodicTask(engine, task, now(), delayNanos, unit.toNanos(period), fixedRate);
  }

  /** Makes the timer of a repeating job. */
  public RunnableScheduledFuture<?> repeating(Repeat schedule, Runnable job) {
    Objects.requireNonNull(job, "job");

    return new RepeatingTask(engine, schedule, job, now());
  }

  private long now() {
    return queue.timers.now();
  }

  /** Accepts a timer made here under the object that {@code decorateTask} made of it. */
  public <V extends @Nullable Object> RunnableScheduledFuture<V> admit(
      RunnableScheduledFuture<V> timer, RunnableScheduledFuture<V> decorated) {
    Objects.requireNonNull(decorated, "decorateTask returned null");
    TimedTask<V> ours = (TimedTask<V>) timer;
    if (decorated != timer && ours.isPeriodic()) {
      queue.decorated.put(decorated, new WeakReference<>(ours));
    }
    engine.admission.admit(decorated, ours, ours.isPeriodic());
    return decorated;
  }

  /** Stops accepting tasks, and removes those that the policies do not keep. */
  public void shutdown() {
    engine.lifecycle.shutdown(queue::sweep);
  }

  /**
   * Cancels the timers that would keep an exiting JVM alive. Containers call {@code close()} from a
   * shutdown hook on whatever has one, where they would call {@code shutdown()} on the JDK's class.
   */
  public void cancelDistantTimers() {
    engine.lifecycle.runHeld(
        () -> {
          setPeriodicOutliveShutdown(false);
          long horizon = TimerQueue.after(now(), JvmExit.GRACE_NANOS);
          List<TimedTask<?>> distant = queue.pending();
          distant.removeIf(timer -> timer.deadline() <= horizon);
          queue.cancelAtShutdown(distant);
          if (!distant.isEmpty() && !engine.safeChoices) { // A builder's has just logged it.
            engine.log.warn(
                PoolLog.Topic.SHUTDOWN,
                "cancelled " + distant.size() + " timers that were pending as the JVM exited.");
          }
        });
  }

  /**
   * Sets the core size. A builder's maximum rises with it: callers expect a scheduler to have none.
   */
  public void setCore(int core) {
    engine.tuning.resize(
        sizes ->
            sizes.withThreads(
                core, engine.safeChoices ? Math.max(core, sizes.max()) : sizes.max()));
  }

  /** Returns the policy of this name. */
  public boolean removeOnCancel() {
    return queue.removeOnCancel;
  }

  /** Sets the policy of this name. */
  public void setRemoveOnCancel(boolean value) {
    queue.removeOnCancel = value;
  }

  /** Returns whether one-shot tasks that are not yet due still run after shutdown. */
  public boolean delayedOutliveShutdown() {
    return queue.delayedOutliveShutdown;
  }

  /** Sets {@link #delayedOutliveShutdown}, also after shutdown. */
  public void setDelayedOutliveShutdown(boolean value) {
    queue.delayedOutliveShutdown = value;
    sweepIfShutdown();
  }

  /** Returns whether periodic tasks go on after shutdown. */
  public boolean periodicOutliveShutdown() {
    return queue.periodicOutliveShutdown;
  }

  /** Sets {@link #periodicOutliveShutdown}, also after shutdown. */
  public void setPeriodicOutliveShutdown(boolean value) {
    queue.periodicOutliveShutdown = value;
    sweepIfShutdown();
  }

  private void sweepIfShutdown() {
    if (engine.lifecycle.isShutdown()) {
      shutdown();
    }
  }
}
