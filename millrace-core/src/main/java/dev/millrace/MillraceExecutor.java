package dev.millrace;

import dev.millrace.engine.Engine;
import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.future.Batches;
import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.engine.tuning.Tuning;
import java.lang.ref.Reference;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A thread pool that fits wherever a {@link ThreadPoolExecutor} does, on an engine of its own.
 *
 * <pre>{@code
 * try (MillraceExecutor pool = MillraceExecutor.builder("orders").build()) {
 *   CompletableFuture<Integer> answer = pool.supply(() -> 6 * 7, Duration.ofSeconds(2));
 *   System.out.println(answer.join());
 * }
 * }</pre>
 *
 * <p>For new code, use {@link #builder} or {@link Pools}. Such a pool has a name and a bounded
 * queue, and starts threads before it queues. Its tasks may wait for other tasks of the same pool
 * without a deadlock: an extra thread runs the child task while the worker waits.
 *
 * <p>For existing code, the constructors keep the JDK's documented contract and take any queue. A
 * pool made with a constructor does not size itself.
 *
 * <pre>{@code
 * ThreadPoolExecutor pool =
 *     new MillraceExecutor(8, 32, 60, TimeUnit.SECONDS, new WorkQueue<>(1_000));
 * }</pre>
 *
 * <p>Either way, a failure that nobody reads from its future is logged, and the future of a dropped
 * task is cancelled. {@link dev.millrace.task.AsyncExecutor} describes the added ways to run tasks,
 * and {@link ManagedPool} the statistics and live settings.
 *
 * <p>It is thread-safe. What a thread does before it submits a task happens-before the task, and
 * the task happens-before a return from its future's {@code get}. A null task or option throws
 * {@link NullPointerException}.
 */
// "exports": see module-info. "this-escape": the engine calls no hook before a task arrives.
@SuppressWarnings({"exports", "this-escape"})
public non-sealed class MillraceExecutor extends ThreadPoolExecutor
    implements ManagedPool, AutoCloseable {
  // The superclass is here for its type alone and stays empty for ever. So every public method is
  // overridden, and none calls super. A method that submits tasks keeps this object reachable until
  // it returns, since Pools.single shuts down when it is garbage-collected.
  final Engine engine;
  private final Map<String, PoolLane> lanes = new ConcurrentHashMap<>();

  /**
   * Replaces the {@link ThreadPoolExecutor} constructor with the same parameters. Threads come from
   * {@link Executors#defaultThreadFactory}, and a full pool rejects tasks.
   *
   * @param corePoolSize how many threads stay when idle; from 0 to the maximum
   * @param maximumPoolSize the most threads; 1 or more. Those above the core size start only when
   *     the queue is full.
   * @param keepAliveTime how long a thread above the core size may be idle; 0 or more
   * @param unit the unit of {@code keepAliveTime}
   * @param workQueue any queue; a {@link dev.millrace.queue.WorkQueue} is the fastest, and can be
   *     resized
   * @throws IllegalArgumentException if a size or the time is out of range
   */
  public MillraceExecutor(
      int corePoolSize,
      int maximumPoolSize,
      long keepAliveTime,
      TimeUnit unit,
      BlockingQueue<Runnable> workQueue) {
    this(corePoolSize, maximumPoolSize, keepAliveTime, unit, workQueue, Tuning.DEFAULT_HANDLER);
  }

  /**
   * Replaces the {@link ThreadPoolExecutor} constructor with the same parameters. A full pool
   * rejects tasks.
   *
   * @param corePoolSize how many threads stay when idle; from 0 to the maximum
   * @param maximumPoolSize the most threads; 1 or more. Those above the core size start only when
   *     the queue is full.
   * @param keepAliveTime how long a thread above the core size may be idle; 0 or more
   * @param unit the unit of {@code keepAliveTime}
   * @param workQueue any queue; a {@link dev.millrace.queue.WorkQueue} is the fastest, and can be
   *     resized
   * @param threadFactory makes the worker threads
   * @throws IllegalArgumentException if a size or the time is out of range
   */
  public MillraceExecutor(
      int corePoolSize,
      int maximumPoolSize,
      long keepAliveTime,
      TimeUnit unit,
      BlockingQueue<Runnable> workQueue,
      ThreadFactory threadFactory) {
    this(
        corePoolSize,
        maximumPoolSize,
        keepAliveTime,
        unit,
        workQueue,
        threadFactory,
        Tuning.DEFAULT_HANDLER);
  }

  /**
   * Replaces the {@link ThreadPoolExecutor} constructor with the same parameters. Threads come from
   * {@link Executors#defaultThreadFactory}.
   *
   * @param corePoolSize how many threads stay when idle; from 0 to the maximum
   * @param maximumPoolSize the most threads; 1 or more. Those above the core size start only when
   *     the queue is full.
   * @param keepAliveTime how long a thread above the core size may be idle; 0 or more
   * @param unit the unit of {@code keepAliveTime}
   * @param workQueue any queue; a {@link dev.millrace.queue.WorkQueue} is the fastest, and can be
   *     resized
   * @param handler what a full or shut-down pool does with a task: an {@link
   *     dev.millrace.policy.Overload} or any other handler
   * @throws IllegalArgumentException if a size or the time is out of range
   */
  public MillraceExecutor(
      int corePoolSize,
      int maximumPoolSize,
      long keepAliveTime,
      TimeUnit unit,
      BlockingQueue<Runnable> workQueue,
      RejectedExecutionHandler handler) {
    this(
        corePoolSize,
        maximumPoolSize,
        keepAliveTime,
        unit,
        workQueue,
        Executors.defaultThreadFactory(),
        handler);
  }

  /**
   * Replaces the {@link ThreadPoolExecutor} constructor with the same parameters.
   *
   * @param corePoolSize how many threads stay when idle; from 0 to the maximum
   * @param maximumPoolSize the most threads; 1 or more. Those above the core size start only when
   *     the queue is full.
   * @param keepAliveTime how long a thread above the core size may be idle; 0 or more
   * @param unit the unit of {@code keepAliveTime}
   * @param workQueue any queue; a {@link dev.millrace.queue.WorkQueue} is the fastest, and can be
   *     resized
   * @param threadFactory makes the worker threads
   * @param handler what a full or shut-down pool does with a task: an {@link
   *     dev.millrace.policy.Overload} or any other handler
   * @throws IllegalArgumentException if a size or the time is out of range
   */
  public MillraceExecutor(
      int corePoolSize,
      int maximumPoolSize,
      long keepAliveTime,
      TimeUnit unit,
      BlockingQueue<Runnable> workQueue,
      ThreadFactory threadFactory,
      RejectedExecutionHandler handler) {
    this(
        PoolOptions.forConstructor(
            corePoolSize,
            maximumPoolSize,
            unit.toNanos(keepAliveTime),
            Objects.requireNonNull(workQueue, "workQueue"),
            threadFactory,
            handler),
        Tuning.keysOfConstructor(
            handler, "core-threads", "max-threads", "keep-alive", "queue-capacity"));
  }

  /**
   * For a subclass: creates the pool that {@link ExecutorBuilder#build} would.
   *
   * <p>If you override {@code execute} to wrap tasks, the first task that you pass on must be the
   * wrapper of the argument. Deadlines and waits for child tasks then reach the future inside. The
   * wrapper still runs if that future is cancelled or times out.
   *
   * @param builder the options, from {@link #builder}
   * @throws dev.millrace.settings.SettingsException as {@link ExecutorBuilder#build} does
   */
  protected MillraceExecutor(ExecutorBuilder builder) {
    this(builder.options, builder.keys);
  }

  private MillraceExecutor(PoolOptions options, Collection<String> keys) {
    super(
        0,
        1,
        0,
        TimeUnit.SECONDS,
        new ArrayBlockingQueue<>(1),
        CleanThreadFactory.forHelpers("unused"));
    engine = new Engine(options, new Hooks(this));
    engine.tuning.builtWith(keys);
    PoolRegistry.add(this, engine);
  }

  /**
   * Starts to build a pool. <b>It sizes itself</b> between 1 and 256 threads, or between the bounds
   * given to {@link ExecutorBuilder#autoSize autoSize}, unless you call {@link
   * ExecutorBuilder#threads(int) threads(n)}, {@link ExecutorBuilder#threads(int, int)
   * threads(core, max)} or {@link ExecutorBuilder#virtualThreads virtualThreads}.
   *
   * @param name appears in thread names, messages, metrics and settings; one line of up to 200
   *     characters, which need not be unique
   * @return a builder with the default options
   * @throws IllegalArgumentException if the name is blank, too long or has a control character
   */
  public static ExecutorBuilder builder(String name) {
    return new ExecutorBuilder(name);
  }

  /**
   * Replaces every thread once it is idle or has finished its task, so that whatever tasks have
   * left in its thread-locals is released. No task is interrupted or lost.
   */
  public void renewThreads() {
    engine.renewThreads();
  }

  // Lanes

  /**
   * Gets a {@link Lane}: a named queue with limits of its own, whose tasks run on this pool's
   * threads.
   *
   * @param name one line of up to 200 characters, with no dot, comma or equals sign and no space at
   *     either end
   * @return the lane of that name, which is made on first use
   * @throws IllegalArgumentException if the name is not valid
   * @throws IllegalStateException if it would be the pool's 257th lane
   */
  public Lane lane(String name) {
    return laneNamed(name);
  }

  private PoolLane laneNamed(String name) {
    PoolLane known = lanes.get(Objects.requireNonNull(name, "name"));
    if (known != null) {
      return known;
    }
    PoolLane made = new PoolLane(this, name);
    return Objects.requireNonNullElse(lanes.putIfAbsent(name, made), made);
  }

  /**
   * Gets a lane and changes its limits, as in {@code lane("db", lane -> lane.maxConcurrency(10))}.
   *
   * @param name as for {@link #lane(String)}
   * @param limits called at once, to set them; those that it leaves out stay as they are
   * @return the lane of that name, which is made on first use
   * @throws IllegalArgumentException if the name or a limit is not valid, or 256 other lanes have
   *     limits
   * @throws IllegalStateException if it would be the pool's 257th lane
   */
  public Lane lane(String name, Consumer<LaneOptions> limits) {
    LaneOptions given = LaneOptions.of(name, limits);
    Lane lane = lane(name);
    engine.tuning.set(given.keys, given::applyTo);
    return lane;
  }

  /**
   * Gets an executor that runs the tasks of each key one at a time, in order of submission. It is
   * {@link #keyed(String, int) keyed(name, 1)}.
   *
   * @param <K> the type of the keys
   * @param name as for {@link #lane(String)}
   * @return an executor that shares its keys with all others of this name in this pool
   * @throws IllegalArgumentException if the name is not valid, or is in use with another {@code
   *     perKey}
   * @throws IllegalStateException if it would be the pool's 257th lane
   */
  public <K> KeyedExecutor<K> keyed(String name) {
    return keyed(name, 1);
  }

  /**
   * Gets an executor that limits how many tasks of each key run at once. Its tasks are in the
   * {@linkplain #lane(String) lane} of the same name, whose limits apply to all keys together.
   *
   * @param <K> the type of the keys
   * @param name as for {@link #lane(String)}
   * @param perKey how many tasks of one key may run at once; 1 or more
   * @return an executor that shares its keys with all others of this name in this pool
   * @throws IllegalArgumentException if the name is not valid, or {@code perKey} is less than 1 or
   *     differs from that of an earlier call with this name
   * @throws IllegalStateException if it would be the pool's 257th lane
   */
  public <K> KeyedExecutor<K> keyed(String name, int perKey) {
    if (perKey < 1) {
      throw new IllegalArgumentException("perKey must be 1 or more, but was " + perKey);
    }
    return laneNamed(name).keyed(perKey);
  }

  // Single tasks

  /**
   * Runs a task on the pool. If it throws, the failure goes to the {@linkplain
   * ExecutorBuilder#onFailure listener} and to an uncaught-exception handler that you have set.
   * With neither, it is logged.
   *
   * @param task the work, whose outcome the caller will not see
   * @throws java.util.concurrent.RejectedExecutionException if the pool is full or shut down, and
   *     its {@linkplain dev.millrace.policy.Overload policy} rejects the task; the message gives
   *     the reason
   */
  @Override
  public void execute(Runnable task) {
    try {
      submitting().admission.execute(task);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** As {@link #submit(Callable)}, with a future whose result is null. */
  @Override
  public Future<?> submit(Runnable task) {
    return this.<@Nullable Object>submitFuture(this.<@Nullable Object>newFuture(task, null));
  }

  /**
   * As {@link #submit(Callable)}, with a future that has the given result once the task has
   * returned.
   */
  @Override
  public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
    return submitFuture(newFuture(task, result));
  }

  /**
   * Runs a task on the pool. If nobody reads its failure from the future within five seconds, that
   * is logged. If an overload policy drops the task, the future is cancelled.
   *
   * @param <T> the type of the result
   * @param task computes the result
   * @return its future; for a {@code CompletableFuture}, use {@link #supply(Callable)}
   * @throws java.util.concurrent.RejectedExecutionException as {@link #execute} does
   */
  @Override
  public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
    return submitFuture(submitting().submissions.newTaskFor(task));
  }

  final <T extends @Nullable Object> RunnableFuture<T> newFuture(Runnable task, T result) {
    Objects.requireNonNull(task, "task");
    return submitting().hooks.isSubclassed()
        ? newTaskFor(task, result)
        : engine.submissions.newFuture(task, result);
  }

  private <T extends @Nullable Object> Future<T> submitFuture(RunnableFuture<T> future) {
    try {
      return engine.submissions.execute(future);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns the engine, which from now on calls back this object. */
  private Engine submitting() {
    engine.hooks.calledOn(this);
    return engine;
  }

  // Tasks in bulk

  /**
   * Runs the tasks and waits for all of them. A pool made with the builder takes more tasks than
   * its queue holds: this call waits for room. In one made with a constructor, the rejection
   * handler decides.
   */
  @Override
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks) throws InterruptedException {
    try {
      return submitting().batches().invokeAll(tasks, Batches.UNTIMED);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException {
    try {
      return submitting().batches().invokeAll(tasks, unit.toNanos(timeout));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Runs the tasks until one succeeds, and cancels the others. It treats a full pool as {@link
   * #invokeAll(Collection)} does.
   */
  @Override
  public <T extends @Nullable Object> T invokeAny(Collection<? extends Callable<T>> tasks)
      throws InterruptedException, ExecutionException {
    try {
      return submitting().batches().invokeAny(tasks);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public <T extends @Nullable Object> T invokeAny(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    try {
      return submitting().batches().invokeAny(tasks, unit.toNanos(timeout));
    } finally {
      Reference.reachabilityFence(this);
    }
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

  @Override
  public void shutdown() {
    engine.shutdown.shutdown();
  }

  /**
   * Stops accepting tasks, interrupts the running ones and empties the queue, with all lanes.
   *
   * <p>A pool made with the builder also cancels the futures of the queued tasks. A pool made with
   * a constructor leaves those from {@code submit} pending, as the JDK's does: they are yours to
   * run or cancel.
   *
   * @return the tasks that never started
   */
  @Override
  public List<Runnable> shutdownNow() {
    return engine.shutdown.shutdownNow();
  }

  /**
   * Shuts the pool down and waits until its tasks have ended. If the caller is interrupted, this
   * cancels the queued tasks, interrupts the running ones, goes on waiting, and returns with the
   * interrupt status set. Called by one of the pool's own tasks, it does not wait.
   *
   * @see #shutdownGracefully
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
   * Sets how many threads stay when idle, which in a self-sizing pool is the lower bound.
   *
   * @param core from 0 to the maximum size; {@link #resize} changes both at once
   * @throws IllegalArgumentException if it is out of range
   */
  @Override
  public void setCorePoolSize(int core) {
    engine.tuning.set(List.of("core-threads"), next -> next.core = core);
  }

  @Override
  public int getMaximumPoolSize() {
    return engine.config.get().max;
  }

  /**
   * Sets the most threads, which in a self-sizing pool is the upper bound. Running tasks finish.
   *
   * @param max at least 1 and at least the core size; {@link #resize} changes both at once
   * @throws IllegalArgumentException if it is out of range, or above 1 for {@link Pools#single}
   */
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

  /**
   * {@return the live queue} In a pool made with the builder it is a {@link
   * dev.millrace.queue.WorkQueue} that also shows the tasks of lanes, and its {@code clear} and
   * {@code removeIf} cancel the futures that they remove.
   */
  @Override
  public BlockingQueue<Runnable> getQueue() {
    return engine.queueView;
  }

  @Override
  public boolean remove(Runnable task) {
    return engine.removal.remove(task);
  }

  @Override
  public void purge() {
    engine.removal.purge();
  }

  // Counts

  /**
   * {@return the number of threads} That includes extra threads that run child tasks for waiting
   * workers, so it can exceed the maximum size.
   */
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
    Hooks(MillraceExecutor pool) {
      super(pool, MillraceExecutor.class);
    }

    @Override
    public void beforeExecute(Thread thread, Runnable task) {
      ((MillraceExecutor) pool()).beforeExecute(thread, task);
    }

    @Override
    public void afterExecute(Runnable task, @Nullable Throwable thrown) {
      MillraceExecutor pool = (MillraceExecutor) pool();
      pool.engine.workers.endCurrentRun();
      pool.afterExecute(task, thrown);
    }

    @Override
    public void terminated() {
      ((MillraceExecutor) pool()).terminated();
    }

    @Override
    public <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Callable<T> task) {
      return ((MillraceExecutor) pool()).newTaskFor(task);
    }
  }
}
