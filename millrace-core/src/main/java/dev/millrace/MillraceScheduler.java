package dev.millrace;

import dev.millrace.engine.Engine;
import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.future.Batches;
import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.engine.schedule.Timers;
import dev.millrace.engine.tuning.Tuning;
import dev.millrace.internal.support.WithResult;
import dev.millrace.policy.Repeat;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler that fits wherever a {@link ScheduledThreadPoolExecutor} does, on the engine of
 * {@link MillraceExecutor}. Scheduling and cancelling take constant time.
 *
 * <pre>{@code
 * MillraceScheduler jobs = MillraceScheduler.builder("jobs").build();
 * jobs.repeat("heartbeat", Duration.ZERO, Duration.ofMinutes(1), () -> System.out.println("up"));
 * ScheduledFuture<?> reminder = jobs.schedule(() -> System.out.println("late"), 30, TimeUnit.SECONDS);
 *
 * reminder.cancel(false);
 * jobs.close(); // When the application stops.
 * }</pre>
 *
 * <p>For new code, use {@link #builder}: pending timers are bounded, a cancelled one leaves the
 * queue at once, a slow task does not hold the others up, and shutdown does not wait for timers
 * that are not yet due. For existing code, the constructors keep the JDK's documented contract.
 *
 * <p>It is thread-safe. A null task or option throws {@link NullPointerException}.
 */
// "exports": see module-info. "this-escape": the engine calls no hook before a task arrives.
@SuppressWarnings({"exports", "this-escape"})
public non-sealed class MillraceScheduler extends ScheduledThreadPoolExecutor
    implements ManagedPool, AutoCloseable {
  /** As in the JDK's scheduler; it matters only with no core threads. */
  private static final long KEEP_ALIVE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  // The superclass is here for its type alone and stays empty for ever. So every public method is
  // overridden, and none calls super.
  private final Timers timers;
  final Engine engine;

  /**
   * Replaces the {@link ScheduledThreadPoolExecutor} constructor with the same parameter.
   *
   * @param corePoolSize the fixed number of threads; 0 or more. With 0, one runs while timers are
   *     pending.
   * @throws IllegalArgumentException if the size is negative
   */
  public MillraceScheduler(int corePoolSize) {
    this(corePoolSize, Tuning.DEFAULT_HANDLER);
  }

  /**
   * Replaces the {@link ScheduledThreadPoolExecutor} constructor with the same parameters.
   *
   * @param corePoolSize as for {@link #MillraceScheduler(int)}
   * @param threadFactory makes the worker threads
   * @throws IllegalArgumentException if the size is negative
   */
  public MillraceScheduler(int corePoolSize, ThreadFactory threadFactory) {
    this(corePoolSize, threadFactory, Tuning.DEFAULT_HANDLER);
  }

  /**
   * Replaces the {@link ScheduledThreadPoolExecutor} constructor with the same parameters.
   *
   * @param corePoolSize as for {@link #MillraceScheduler(int)}
   * @param handler gets the tasks that arrive after shutdown
   * @throws IllegalArgumentException if the size is negative
   */
  public MillraceScheduler(int corePoolSize, RejectedExecutionHandler handler) {
    this(corePoolSize, Executors.defaultThreadFactory(), handler);
  }

  /**
   * Replaces the {@link ScheduledThreadPoolExecutor} constructor with the same parameters.
   *
   * @param corePoolSize as for {@link #MillraceScheduler(int)}
   * @param threadFactory makes the worker threads
   * @param handler gets the tasks that arrive after shutdown
   * @throws IllegalArgumentException if the size is negative
   */
  public MillraceScheduler(
      int corePoolSize, ThreadFactory threadFactory, RejectedExecutionHandler handler) {
    this(
        PoolOptions.forConstructor(
            corePoolSize, Integer.MAX_VALUE, KEEP_ALIVE_NANOS, null, threadFactory, handler),
        Tuning.keysOfConstructor(handler, "core-threads"));
  }

  /**
   * For a subclass: creates the scheduler that {@link SchedulerBuilder#build} would.
   *
   * <p>If you override {@code execute} to wrap tasks, the first task that you pass on must be the
   * wrapper of the argument. Deadlines and waits for child tasks then reach the future inside. The
   * wrapper still runs if that future is cancelled or times out.
   *
   * @param builder the options, from {@link #builder}
   * @throws dev.millrace.settings.SettingsException as {@link SchedulerBuilder#build} does
   */
  protected MillraceScheduler(SchedulerBuilder builder) {
    this(builder.options, builder.keys);
  }

  private MillraceScheduler(PoolOptions options, Collection<String> keys) {
    super(0, CleanThreadFactory.forHelpers("unused"));
    engine = new Engine(options, new Hooks(this));
    timers = Objects.requireNonNull(engine.timers);
    engine.tuning.builtWith(keys);
    PoolRegistry.add(this, engine);
  }

  /**
   * Starts to build a scheduler. By default it keeps one thread, and adds more up to 64 when a
   * timer is due and all are busy.
   *
   * @param name appears in thread names, messages, metrics and settings; one line of up to 200
   *     characters, which need not be unique
   * @return a builder with the default options
   * @throws IllegalArgumentException if the name is blank, too long or has a control character
   */
  public static SchedulerBuilder builder(String name) {
    return new SchedulerBuilder(name);
  }

  // Beyond the JDK's methods

  /**
   * As {@link #repeat(Repeat, Runnable)}, with no jitter and no time-out of its own.
   *
   * @param name identifies the job in failure reports; not blank
   * @param firstDelay the time until the first run; zero or more
   * @param period the time from one run's due time to the next; positive
   * @param job the work of one run
   * @return a handle whose {@code cancel} stops the job
   * @throws IllegalArgumentException if the name is blank or a time is out of range
   * @throws java.util.concurrent.RejectedExecutionException if the scheduler is full or shut down,
   *     and its policy rejects the job
   */
  public ScheduledFuture<?> repeat(
      String name, Duration firstDelay, Duration period, Runnable job) {
    return repeat(Repeat.of(name, firstDelay, period), job);
  }

  /**
   * Runs a job again and again, until it is cancelled or the scheduler shuts down. Unlike with
   * {@link #scheduleAtFixedRate}, a run that fails is reported and the job goes on, and runs that
   * were missed are skipped and counted. Runs never overlap.
   *
   * @param schedule when the job runs, and for how long it may
   * @param job the work of one run
   * @return a handle whose {@code cancel} stops the job
   * @throws java.util.concurrent.RejectedExecutionException if the scheduler is full or shut down,
   *     and its policy rejects the job
   */
  public ScheduledFuture<?> repeat(Repeat schedule, Runnable job) {
    return admit(job, submitting().repeating(schedule, job));
  }

  // Timers

  @Override
  public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
    return admit(task, submitting().once(task, delay, unit));
  }

  @Override
  public <V extends @Nullable Object> ScheduledFuture<V> schedule(
      Callable<V> task, long delay, TimeUnit unit) {
    RunnableScheduledFuture<V> timer = submitting().once(task, delay, unit);
    return timers.admit(timer, decorateTask(task, timer));
  }

  /**
   * Schedules a periodic task as the JDK does, except that the failure which stops it is logged or
   * given to the listener. For a job that survives failures, use {@link #repeat(Repeat, Runnable)
   * repeat}.
   */
  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable task, long initialDelay, long period, TimeUnit unit) {
    return admit(task, submitting().periodic(task, initialDelay, period, unit, true));
  }

  /**
   * Schedules a periodic task as the JDK does, except that the failure which stops it is logged or
   * given to the listener. For a job that survives failures, use {@link #repeat(Repeat, Runnable)
   * repeat}.
   */
  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, long initialDelay, long delay, TimeUnit unit) {
    return admit(task, submitting().periodic(task, initialDelay, delay, unit, false));
  }

  private <V extends @Nullable Object> ScheduledFuture<V> admit(
      Runnable task, RunnableScheduledFuture<V> timer) {
    return timers.admit(timer, decorateTask(task, timer));
  }

  /** Returns the timers, which from now on call back this object. */
  private Timers submitting() {
    engine.hooks.calledOn(this);
    return timers;
  }

  /**
   * {@return whether a cancelled timer leaves the queue at once} The default is false with a
   * constructor. With the builder it is true, unless {@code beforeExecute} or {@code afterExecute}
   * is overridden.
   */
  @Override
  public boolean getRemoveOnCancelPolicy() {
    return timers.removeOnCancel;
  }

  @Override
  public void setRemoveOnCancelPolicy(boolean value) {
    timers.removeOnCancel = value;
  }

  /**
   * {@return whether one-shot timers that are not yet due survive {@link #shutdown}} The default is
   * true with a constructor, and false with the builder.
   */
  @Override
  public boolean getExecuteExistingDelayedTasksAfterShutdownPolicy() {
    return timers.delayedOutliveShutdown;
  }

  @Override
  public void setExecuteExistingDelayedTasksAfterShutdownPolicy(boolean value) {
    timers.delayedOutliveShutdown = value;
    applyShutdownPolicies();
  }

  @Override
  public boolean getContinueExistingPeriodicTasksAfterShutdownPolicy() {
    return timers.periodicOutliveShutdown;
  }

  @Override
  public void setContinueExistingPeriodicTasksAfterShutdownPolicy(boolean value) {
    timers.periodicOutliveShutdown = value;
    applyShutdownPolicies();
  }

  private void applyShutdownPolicies() {
    if (!engine.state.isRunning()) {
      engine.shutdown.shutdown();
    }
  }

  // Single tasks

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // A failure that nobody reads is logged.
  public void execute(Runnable task) {
    schedule(task, 0, TimeUnit.NANOSECONDS);
  }

  @Override
  public Future<?> submit(Runnable task) {
    return schedule(task, 0, TimeUnit.NANOSECONDS);
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
    return schedule(new WithResult<>(task, result), 0, TimeUnit.NANOSECONDS);
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
    return schedule(task, 0, TimeUnit.NANOSECONDS);
  }

  // Tasks in bulk

  @Override
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks) throws InterruptedException {
    return batches().invokeAll(tasks, Batches.UNTIMED);
  }

  @Override
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException {
    return batches().invokeAll(tasks, unit.toNanos(timeout));
  }

  @Override
  public <T extends @Nullable Object> T invokeAny(Collection<? extends Callable<T>> tasks)
      throws InterruptedException, ExecutionException {
    return batches().invokeAny(tasks);
  }

  @Override
  public <T extends @Nullable Object> T invokeAny(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return batches().invokeAny(tasks, unit.toNanos(timeout));
  }

  private Batches batches() {
    engine.hooks.calledOn(this);
    return engine.batches();
  }

  @Override
  protected <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Callable<T> task) {
    return engine.wrappers.made(engine.submissions.newFuture(task));
  }

  @Override
  protected <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Runnable task, T result) {
    return engine.wrappers.made(engine.submissions.newFuture(task, result));
  }

  // Shutdown

  /**
   * Stops accepting tasks. By default, a scheduler made with the builder still runs the one-shot
   * timers that are due, and cancels and logs all others. One made with a constructor has the JDK's
   * default policies.
   */
  @Override
  public void shutdown() {
    engine.shutdown.shutdown();
  }

  /**
   * Stops accepting tasks, interrupts the running ones and removes all timers. A scheduler made
   * with the builder also cancels their futures. With a constructor, they are yours to run or
   * cancel.
   *
   * @return the timers that were pending
   */
  @Override
  public List<Runnable> shutdownNow() {
    return engine.shutdown.shutdownNow();
  }

  /**
   * Calls {@link #shutdown} and waits until the remaining tasks have ended. If the caller is
   * interrupted, this cancels the pending timers, interrupts the running tasks, goes on waiting,
   * and returns with the interrupt status set. Called by one of the scheduler's own tasks, it does
   * not wait. While the JVM is exiting, it cancels the timers that are not due within two seconds.
   */
  @Override
  public void close() {
    engine.shutdown.close(this);
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return engine.shutdown.awaitTermination(unit.toNanos(timeout));
  }

  @Override
  public boolean isShutdown() {
    return !engine.state.isRunning();
  }

  @Override
  public boolean isTerminating() {
    return !engine.state.isRunning() && !engine.state.isTerminated();
  }

  @Override
  public boolean isTerminated() {
    return engine.state.isTerminated();
  }

  // Settings

  @Override
  public int getCorePoolSize() {
    return engine.config.get().core;
  }

  /**
   * Sets how many threads stay when idle. In a scheduler made with the builder, a lower maximum
   * rises with it.
   *
   * @param core 0 or more
   * @throws IllegalArgumentException if it is negative, or above the maximum of a scheduler made
   *     with a constructor
   */
  @Override
  public void setCorePoolSize(int core) {
    engine.tuning.set(
        List.of("core-threads"),
        next -> {
          next.core = core;
          // A builder's maximum rises with it: callers expect a scheduler to have none.
          next.max = next.traits.growsForDueTimers() ? Math.max(core, next.max) : next.max;
        });
  }

  @Override
  public int getMaximumPoolSize() {
    return engine.config.get().max;
  }

  @Override
  public void setMaximumPoolSize(int max) {
    engine.tuning.set(List.of("max-threads"), next -> next.max = max);
  }

  @Override
  public long getKeepAliveTime(TimeUnit unit) {
    return unit.convert(engine.config.get().keepAliveNanos, TimeUnit.NANOSECONDS);
  }

  @Override
  public void setKeepAliveTime(long time, TimeUnit unit) {
    engine.tuning.set(List.of("keep-alive"), next -> next.keepAliveNanos = unit.toNanos(time));
  }

  @Override
  public boolean allowsCoreThreadTimeOut() {
    return engine.config.get().coreTimesOut;
  }

  @Override
  public void allowCoreThreadTimeOut(boolean value) {
    engine.tuning.set(List.of("core-timeout"), next -> next.coreTimesOut = value);
  }

  @Override
  public ThreadFactory getThreadFactory() {
    return engine.factory.getThreadFactory();
  }

  @Override
  public void setThreadFactory(ThreadFactory threadFactory) {
    engine.factory.setThreadFactory(threadFactory);
  }

  @Override
  public RejectedExecutionHandler getRejectedExecutionHandler() {
    return engine.config.get().handler;
  }

  @Override
  public void setRejectedExecutionHandler(RejectedExecutionHandler handler) {
    engine.tuning.set(
        Tuning.keysOf(handler), next -> next.handler = Objects.requireNonNull(handler, "handler"));
  }

  @Override
  public boolean prestartCoreThread() {
    return engine.workers.prestart(1) == 1;
  }

  @Override
  public int prestartAllCoreThreads() {
    return engine.workers.prestart(engine.config.get().core);
  }

  // The queue

  @Override
  public BlockingQueue<Runnable> getQueue() {
    return engine.queueView;
  }

  @Override
  public boolean remove(Runnable task) {
    return engine.queueView.remove(task);
  }

  @Override
  public void purge() {
    engine.removal.purge();
  }

  // Counts

  @Override
  public int getPoolSize() {
    return engine.snapshots().threads();
  }

  @Override
  public int getActiveCount() {
    return engine.snapshots().activeThreads();
  }

  @Override
  public int getLargestPoolSize() {
    return engine.snapshots().largestThreads();
  }

  @Override
  public long getTaskCount() {
    return engine.snapshots().taskCount();
  }

  @Override
  public long getCompletedTaskCount() {
    return engine.snapshots().completedTasks();
  }

  @Override
  public String toString() {
    return engine.snapshots().describe(this);
  }

  private static final class Hooks extends PoolHooks {
    Hooks(MillraceScheduler pool) {
      super(pool, MillraceScheduler.class);
    }

    @Override
    public void beforeExecute(Thread thread, Runnable task) {
      ((MillraceScheduler) pool()).beforeExecute(thread, task);
    }

    @Override
    public void afterExecute(Runnable task, @Nullable Throwable thrown) {
      MillraceScheduler pool = (MillraceScheduler) pool();
      pool.engine.workers.endCurrentRun();
      pool.afterExecute(task, thrown);
    }

    @Override
    public void terminated() {
      ((MillraceScheduler) pool()).terminated();
    }

    @Override
    public <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Callable<T> task) {
      return ((MillraceScheduler) pool()).newTaskFor(task);
    }
  }
}
