package dev.millrace.tomcat;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.ShutdownReport;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.apache.catalina.LifecycleEvent;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.LifecycleState;
import org.apache.catalina.Server;
import org.apache.catalina.Service;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.core.StandardThreadExecutor;
import org.apache.catalina.core.ThreadLocalLeakPreventionListener;
import org.jspecify.annotations.Nullable;

/**
 * Tomcat's {@code <Executor>}, with its attributes and their defaults, on a Millrace pool. Name it
 * as the {@code className} in {@code server.xml}, or in an embedded server call {@link #attachTo}.
 *
 * <p>Tomcat starts and stops it. Each start checks the attributes and makes a new {@link #pool}.
 * While it runs, the setters of the sizes and the idle time change that pool, and their getters
 * read it, so they also show what was retuned there. Names, {@code daemon}, the priority and {@code
 * autoSize} take effect at the next start.
 *
 * <pre>{@code
 * void start(Tomcat tomcat) throws LifecycleException {
 *   MillraceTomcatExecutor executor = new MillraceTomcatExecutor();
 *   executor.setMaxThreads(100);
 *   executor.setMaxQueueSize(500);
 *   executor.attachTo(tomcat.getConnector());
 *   tomcat.start();
 * }
 * }</pre>
 *
 * @see OverloadValve
 */
// The superclass's own pool is never made, so every method that would use it is overridden. We
// extend it because Tomcat calls contextStopping() only on this kind of executor.
public final class MillraceTomcatExecutor extends StandardThreadExecutor
    implements ExecutorService {
  private boolean autoSize;

  /** Written under this object's monitor, and read by submitters. */
  private volatile @Nullable OverloadValve valve;

  // Null unless started. Like the attributes, they are written under this object's monitor.
  private volatile @Nullable MillraceExecutor pool;
  private volatile @Nullable OverflowPool overflow;

  /** Creates an executor named {@code tomcat}. */
  public MillraceTomcatExecutor() {
    name = "tomcat";
  }

  /**
   * Makes this the executor of a connector in an embedded server. The executor joins the
   * connector's service, which starts and stops it, and the server gets a {@link
   * ThreadLocalLeakPreventionListener} unless it has one. Several connectors may share an executor.
   *
   * @param connector one that is in a server's service and has not started
   * @throws IllegalStateException if the connector is in no server yet, or has started
   */
  public void attachTo(Connector connector) {
    Service service = connector.getService();
    Server server = service == null ? null : service.getServer();
    if (service == null || server == null || connector.getState().isAvailable()) {
      throw new IllegalStateException(
          label() + " needs a connector that is in a server's service and has not started");
    }
    service.addExecutor(this);
    connector.getProtocolHandler().setExecutor(this);
    if (Arrays.stream(server.findLifecycleListeners())
        .noneMatch(ThreadLocalLeakPreventionListener.class::isInstance)) {
      var listener = new ThreadLocalLeakPreventionListener();
      server.addLifecycleListener(listener);
      if (server.getState().isAvailable()) {
        // The listener registers with the applications on this event, which it has missed.
        listener.lifecycleEvent(new LifecycleEvent(server, BEFORE_START_EVENT, null));
      }
    }
  }

  /**
   * {@return the pool, for its statistics and settings} Leave its shutdown to Tomcat.
   *
   * @throws IllegalStateException if the executor is not started
   */
  public MillraceExecutor pool() {
    MillraceExecutor running = pool;
    if (running == null) {
      throw new IllegalStateException(label() + " has no pool: it is not started");
    }
    return running;
  }

  // Lifecycle

  @Override
  protected synchronized void startInternal() throws LifecycleException {
    try {
      checkAttributes();
      var builder =
          MillraceExecutor.builder(name)
              .keepAlive(Duration.ofMillis(maxIdleTime))
              .queueCapacity(maxQueueSize)
              .daemon(daemon);
      int core = Math.min(minSpareThreads, maxThreads);
      builder = autoSize ? builder.autoSize(core, maxThreads) : builder.threads(core, maxThreads);
      if (isValveRunning()) {
        builder.whenFull(overflowPolicy());
      }
      MillraceExecutor created = builder.build();
      WorkerThreads.install(created, namePrefix, threadPriority);
      pool = created;
      created.prestartAllCoreThreads();
    } catch (IllegalArgumentException e) {
      throw new LifecycleException(label() + " cannot start: " + e.getMessage(), e);
    }
    setState(LifecycleState.STARTING);
  }

  private void checkAttributes() {
    checkAtLeast("maxThreads", maxThreads, 1);
    checkAtLeast("minSpareThreads", minSpareThreads, 0);
    checkAtLeast("maxIdleTime", maxIdleTime, 0);
    checkAtLeast("maxQueueSize", maxQueueSize, 0);
    if (threadPriority < Thread.MIN_PRIORITY || threadPriority > Thread.MAX_PRIORITY) {
      throw new IllegalArgumentException(
          "threadPriority must be from 1 to 10, but was " + threadPriority);
    }
  }

  private static void checkAtLeast(String attribute, int value, int least) {
    if (value < least) {
      throw new IllegalArgumentException(
          attribute + " must be " + least + " or more, but was " + value);
    }
  }

  /** Interrupts what still runs, as Tomcat's executor does: the connectors have closed by now. */
  @Override
  protected synchronized void stopInternal() throws LifecycleException {
    setState(LifecycleState.STOPPING);
    eachPool(MillraceTomcatExecutor::stopNow);
    pool = null;
    overflow = null;
  }

  private static void stopNow(MillraceExecutor running) {
    ShutdownReport report = running.shutdownGracefully(Duration.ZERO);
    if (!report.neverStarted().isEmpty() || !report.stillRunning().isEmpty()) {
      String message =
          "Pool \"%s\" was stopped by Tomcat. Tasks never started: %d. Tasks still running: %d."
              .formatted(
                  running.name(), report.neverStarted().size(), report.stillRunning().size());
      System.getLogger("dev.millrace").log(System.Logger.Level.WARNING, message);
    }
  }

  /**
   * Replaces every thread as soon as it is idle, unless {@code threadRenewalDelay} is negative.
   * That releases the thread-locals of the stopped application.
   */
  @Override
  public void contextStopping() {
    if (getThreadRenewalDelay() >= 0) {
      eachPool(MillraceExecutor::renewThreads);
    }
  }

  /** Called by a valve as it starts. From then on, a full pool falls back to the overflow pool. */
  synchronized void setValve(OverloadValve valve) {
    this.valve = valve;
    ifRunning(running -> running.setRejectedExecutionHandler(overflowPolicy()));
  }

  private boolean isValveRunning() {
    OverloadValve current = valve;
    return current != null && current.getState().isAvailable();
  }

  private Overload overflowPolicy() {
    if (overflow == null) {
      overflow = new OverflowPool(name, namePrefix, threadPriority, this::isValveRunning);
    }
    return Overload.fallback(overflow);
  }

  private void eachPool(Consumer<MillraceExecutor> action) {
    ifRunning(action);
    OverflowPool current = overflow;
    if (current != null) {
      action.accept(current.pool);
    }
  }

  private void ifRunning(Consumer<MillraceExecutor> action) {
    MillraceExecutor running = pool;
    if (running != null) {
      action.accept(running);
    }
  }

  private int read(ToIntFunction<MillraceExecutor> getter, int whenStopped) {
    MillraceExecutor running = pool;
    return running == null ? whenStopped : getter.applyAsInt(running);
  }

  private String label() {
    return "Executor \"" + name + "\"";
  }

  // Attributes. While it is stopped a setter takes any value, and the start refuses a bad one: if a
  // setter threw while server.xml is read, Tomcat would go on with the default.

  /** {@return whether the pool is to size itself} */
  public synchronized boolean isAutoSize() {
    return autoSize;
  }

  /**
   * Sets whether the pool sizes itself between {@code minSpareThreads} and {@code maxThreads}, from
   * the next start.
   *
   * @param autoSize false by default: the pool then adds a thread whenever all are busy, as
   *     Tomcat's does
   */
  public synchronized void setAutoSize(boolean autoSize) {
    this.autoSize = autoSize;
  }

  @Override
  public int getMaxThreads() {
    return read(MillraceExecutor::getMaximumPoolSize, maxThreads);
  }

  /**
   * Sets the most threads. A request is queued only when that many are busy, unless the pool sizes
   * itself.
   *
   * @param max 1 or more; 200 by default
   * @throws IllegalArgumentException if it is out of range and the executor is running; otherwise
   *     the next start fails
   */
  @Override
  public synchronized void setMaxThreads(int max) {
    ifRunning(
        running -> {
          checkAtLeast("maxThreads", max, 1);
          if (max < running.getCorePoolSize()) {
            running.resize(max, max);
          } else {
            running.setMaximumPoolSize(max);
          }
        });
    maxThreads = max;
  }

  @Override
  public int getMinSpareThreads() {
    return read(MillraceExecutor::getCorePoolSize, minSpareThreads);
  }

  /**
   * Sets how many threads stay when idle. As on a connector, {@code maxThreads} caps it.
   *
   * @param minSpare 0 or more; 25 by default
   * @throws IllegalArgumentException if it is negative and the executor is running; otherwise the
   *     next start fails
   */
  @Override
  public synchronized void setMinSpareThreads(int minSpare) {
    ifRunning(
        running -> {
          checkAtLeast("minSpareThreads", minSpare, 0);
          running.setCorePoolSize(Math.min(minSpare, running.getMaximumPoolSize()));
        });
    minSpareThreads = minSpare;
  }

  /**
   * Changes both sizes of a running pool in one step.
   *
   * @param corePoolSize the new {@code minSpareThreads}; from 0 to the maximum
   * @param maximumPoolSize the new {@code maxThreads}; 1 or more
   * @return false, with nothing changed, if the executor is not started
   * @throws IllegalArgumentException if it is started and a size is out of range
   */
  @Override
  public synchronized boolean resizePool(int corePoolSize, int maximumPoolSize) {
    if (pool != null) {
      pool.resize(corePoolSize, maximumPoolSize);
      minSpareThreads = corePoolSize;
      maxThreads = maximumPoolSize;
    }
    return pool != null;
  }

  @Override
  public int getMaxIdleTime() {
    return read(
        running -> (int) Math.min(running.getKeepAliveTime(MILLISECONDS), Integer.MAX_VALUE),
        maxIdleTime);
  }

  /**
   * Sets how long a thread above {@code minSpareThreads} may be idle before it ends.
   *
   * @param millis milliseconds, 0 or more; 60,000 by default
   * @throws IllegalArgumentException if it is negative and the executor is running; otherwise the
   *     next start fails
   */
  @Override
  public synchronized void setMaxIdleTime(int millis) {
    ifRunning(
        running -> {
          checkAtLeast("maxIdleTime", millis, 0);
          running.setKeepAliveTime(millis, MILLISECONDS);
        });
    maxIdleTime = millis;
  }

  @Override
  public int getMaxQueueSize() {
    return read(running -> running.stats().queueCapacity(), maxQueueSize);
  }

  /**
   * Sets how many requests may wait for a thread. Tomcat closes the connections of further ones,
   * unless there is an {@link OverloadValve}.
   *
   * @param capacity 0 or more; no bound by default
   * @throws IllegalArgumentException if it is negative and the executor is running; otherwise the
   *     next start fails
   */
  @Override
  public synchronized void setMaxQueueSize(int capacity) {
    ifRunning(
        running -> {
          checkAtLeast("maxQueueSize", capacity, 0);
          running.setQueueCapacity(capacity);
        });
    maxQueueSize = capacity;
  }

  /**
   * Changes the queue's bound in a running pool.
   *
   * @param capacity the new {@code maxQueueSize}; 0 or more
   * @return false, with nothing changed, if the executor is not started
   * @throws IllegalArgumentException if it is started and the capacity is negative
   */
  @Override
  public synchronized boolean resizeQueue(int capacity) {
    if (pool != null) {
      setMaxQueueSize(capacity);
    }
    return pool != null;
  }

  // Statistics

  @Override
  public int getActiveCount() {
    return read(MillraceExecutor::getActiveCount, 0);
  }

  @Override
  public int getPoolSize() {
    return read(MillraceExecutor::getPoolSize, 0);
  }

  @Override
  public int getCorePoolSize() {
    return read(MillraceExecutor::getCorePoolSize, 0);
  }

  @Override
  public int getLargestPoolSize() {
    return read(MillraceExecutor::getLargestPoolSize, 0);
  }

  @Override
  public int getQueueSize() {
    return read(running -> running.getQueue().size(), -1);
  }

  @Override
  public long getCompletedTaskCount() {
    MillraceExecutor running = pool;
    return running == null ? 0 : running.getCompletedTaskCount();
  }

  // Tasks

  private MillraceExecutor poolOrReject() {
    MillraceExecutor running = pool;
    if (running == null) {
      throw new RejectedExecutionException(label() + " refused a task: it is not started.");
    }
    return running;
  }

  @Override
  public void execute(Runnable task) {
    poolOrReject().execute(task);
  }

  @Override
  public Future<?> submit(Runnable task) {
    return poolOrReject().submit(task);
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
    return poolOrReject().submit(task, result);
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
    return poolOrReject().submit(task);
  }

  @Override
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks) throws InterruptedException {
    return poolOrReject().invokeAll(tasks);
  }

  @Override
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException {
    return poolOrReject().invokeAll(tasks, timeout, unit);
  }

  @Override
  public <T extends @Nullable Object> T invokeAny(Collection<? extends Callable<T>> tasks)
      throws InterruptedException, ExecutionException {
    return poolOrReject().invokeAny(tasks);
  }

  @Override
  public <T extends @Nullable Object> T invokeAny(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return poolOrReject().invokeAny(tasks, timeout, unit);
  }

  /** Does nothing: only Tomcat stops it. */
  @Override
  public void shutdown() {}

  /** Does nothing: only Tomcat stops it. */
  @Override
  public List<Runnable> shutdownNow() {
    return List.of();
  }

  /** {@return whether it is stopped} */
  @Override
  public boolean isShutdown() {
    MillraceExecutor running = pool;
    return running == null || running.isShutdown();
  }

  /** {@return whether it is stopped} */
  @Override
  public boolean isTerminated() {
    MillraceExecutor running = pool;
    return running == null || running.isTerminated();
  }

  /** Waits for Tomcat to stop it. */
  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    MillraceExecutor running = pool;
    return running == null || running.awaitTermination(timeout, unit);
  }
}
