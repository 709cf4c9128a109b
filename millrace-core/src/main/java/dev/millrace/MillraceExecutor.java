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
 * <p>The constructors keep the JDK's documented contract, so that a program moves over unchanged.
 * {@link #builder} picks the safe choice everywhere: a name, a bounded queue, threads before
 * queueing, and no deadlock when tasks wait for tasks.
 *
 * <p>What a thread does before it submits a task happens-before the task, and the task
 * happens-before a return from its future's {@code get}.
 */
// "exports": see module-info. "this-escape": the engine calls no hook before a task arrives.
@SuppressWarnings({"exports", "this-escape"})
public non-sealed class MillraceExecutor extends ThreadPoolExecutor
    implements ManagedPool, AutoCloseable {
  // The superclass is here for its type alone and stays empty for ever. So every public method is
  // overridden, and none calls super. A method that submits tasks keeps this object reachable until
  // it returns, since Pools.single shuts down when it is collected.
  final Engine engine;
  private final Map<String, PoolLane> lanes = new ConcurrentHashMap<>();

  /** As the {@link ThreadPoolExecutor} constructor with these parameters. */
  public MillraceExecutor(
      int corePoolSize,
      int maximumPoolSize,
      long keepAliveTime,
      TimeUnit unit,
      BlockingQueue<Runnable> workQueue) {
    this(corePoolSize, maximumPoolSize, keepAliveTime, unit, workQueue, Tuning.DEFAULT_HANDLER);
  }

  /** As the {@link ThreadPoolExecutor} constructor with these parameters. */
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

  /** As the {@link ThreadPoolExecutor} constructor with these parameters. */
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

  /** As the {@link ThreadPoolExecutor} constructor with these parameters. */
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
   * For a subclass: the pool that the builder's {@code build()} would return. If {@code execute} is
   * overridden to decorate tasks, the first task that it passes on must be the one that runs its
   * argument. Deadlines and nested waits then reach the future inside. A decorator still gets its
   * turn if that future is cancelled or times out.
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

  /** Returns a builder of a pool whose threads and messages carry the given name. */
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
   * Returns the lane of this name, which is made on first use.
   *
   * @param name one short line with no dot, comma or equals sign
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

  /** As {@link #lane(String)}, and sets the given limits. The lane's other limits stay. */
  public Lane lane(String name, Consumer<LaneOptions> limits) {
    LaneOptions given = LaneOptions.of(name, limits);
    Lane lane = lane(name);
    engine.tuning.set(given.keys, given::applyTo);
    return lane;
  }

  /** Returns an executor that runs the tasks of each key one at a time, in order. */
  public <K> KeyedExecutor<K> keyed(String name) {
    return keyed(name, 1);
  }

  /**
   * Returns an executor that runs up to {@code perKey} tasks of each key at once. Its tasks are in
   * the {@linkplain #lane(String) lane} of the same name, whose limits apply to all keys together.
   *
   * @throws IllegalArgumentException if {@code perKey} is less than 1, or differs from that of an
   *     earlier call with this name
   */
  public <K> KeyedExecutor<K> keyed(String name, int perKey) {
    if (perKey < 1) {
      throw new IllegalArgumentException("perKey must be 1 or more, but was " + perKey);
    }
    return laneNamed(name).keyed(perKey);
  }

  // Single tasks

  @Override
  public void execute(Runnable task) {
    try {
      submitting().admission.execute(task);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public Future<?> submit(Runnable task) {
    return this.<@Nullable Object>submitFuture(this.<@Nullable Object>newFuture(task, null));
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
    return submitFuture(newFuture(task, result));
  }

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

  @Override
  public List<Runnable> shutdownNow() {
    return engine.shutdown.shutdownNow();
  }

  /**
   * Shuts down and waits for termination. An interrupt cancels what is queued, interrupts what is
   * running, and stays set. Called by one of the pool's own tasks, it does not wait.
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

  @Override
  public void setCorePoolSize(int core) {
    engine.tuning.set(List.of("core-threads"), next -> next.core = core);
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
    return engine.removal.remove(task);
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
