package dev.millrace;

import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.tuning.ConfigSettings;
import dev.millrace.engine.tuning.Tuning;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Growth;
import dev.millrace.policy.Overload;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.SizingDecision;
import dev.millrace.stats.TaskFailure;
import dev.millrace.task.Prioritized;
import dev.millrace.time.ManualClock;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;

/**
 * Builds a {@link MillraceExecutor}. By default it sizes itself between 1 and 256 threads, has a
 * queue of 10,000, and refuses a task when both are full. A bad setting throws at once, and is
 * named with its value.
 */
public final class ExecutorBuilder {
  final PoolOptions options;

  /** The keys that have been given a value. */
  final Set<String> keys = new HashSet<>();

  ExecutorBuilder(String name) {
    options = PoolOptions.forExecutor(name);
  }

  /** Sets a fixed size. Threads start as they are needed. */
  public ExecutorBuilder threads(int threads) {
    options.setThreads(threads);
    return gave("core-threads", "max-threads", "auto-size");
  }

  /**
   * Sets how many threads stay when idle, and how many there may be. The pool does not size itself.
   */
  public ExecutorBuilder threads(int core, int max) {
    options.setThreads(core, max, false);
    return gave("core-threads", "max-threads", "auto-size");
  }

  /**
   * Has the pool find its own size between two bounds, so that a task waits only for the maximum,
   * for busy CPUs, or because more threads slow the tasks. The bounds are its core and maximum
   * size, so {@link MillraceExecutor#resize} and the setters move them. Of this and {@link
   * #threads}, the later call counts.
   */
  public ExecutorBuilder autoSize(int min, int max) {
    if (min < 0 || max < Math.max(min, 1)) {
      throw new IllegalArgumentException(
          "autoSize needs 0 <= min <= max and max >= 1, but min was " + min + " and max " + max);
    }
    options.setThreads(min, max, true);
    return gave("core-threads", "max-threads", "auto-size");
  }

  /**
   * Has each decision of a self-sizing pool given to a listener, in order, on a helper thread. A
   * listener that falls 64 decisions behind misses the oldest.
   */
  public ExecutorBuilder onSizing(Consumer<? super SizingDecision> listener) {
    options.onSizing = Objects.requireNonNull(listener, "onSizing");
    return this;
  }

  /** Sets how long a thread above the core size idles before it ends. The default is 60 s. */
  public ExecutorBuilder keepAlive(Duration keepAlive) {
    options.setKeepAlive(keepAlive);
    return gave("keep-alive");
  }

  /** Sets the factory of the threads. It cannot be combined with {@link #daemon}. */
  public ExecutorBuilder threadFactory(ThreadFactory threadFactory) {
    options.setThreadFactory(threadFactory);
    return this;
  }

  /**
   * Runs each task on a new virtual thread, so that no task sees another's thread-locals. The
   * pool's maximum size limits how many tasks run at once. Unless {@link #threads} sets it, that is
   * 100,000, or one for each 8 KB of a heap under 800 MB. By default as many may wait, and at least
   * 10,000. The pool does not size itself, and no thread waits for tasks.
   *
   * <p>While the pool has tasks, it keeps the JVM from exiting, unless {@link #daemon} is set.
   *
   * @return this builder
   * @throws IllegalArgumentException before Java 21, or together with {@link #threadFactory} or
   *     {@link #autoSize}
   */
  public ExecutorBuilder virtualThreads() {
    options.config = options.config.with(next -> next.setVirtualThreads(true));
    return gave("virtual-threads");
  }

  /** Sets whether the threads are daemons. By default they are not. */
  public ExecutorBuilder daemon(boolean daemon) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.daemon = daemon;
    options.config = next.build();
    return gave("daemon");
  }

  /**
   * Has every failure given to a listener, once, instead of being logged. The listener may be
   * called by several threads at a time.
   */
  public ExecutorBuilder onFailure(Consumer<? super TaskFailure> listener) {
    options.onFailure = Objects.requireNonNull(listener, "onFailure");
    return this;
  }

  /**
   * Sets how long a task may run. After that it is interrupted and its future fails with a
   * time-out, even if it ignores the interrupt.
   */
  public ExecutorBuilder runTimeout(Duration timeout) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.runTimeoutNanos = ConfigRules.positiveNanos("runTimeout", timeout);
    options.config = next.build();
    return gave("run-timeout");
  }

  /** Adds a propagator of thread-bound state. Several are installed in the order given. */
  public ExecutorBuilder context(ContextPropagator propagator) {
    options.propagators.add(Objects.requireNonNull(propagator, "context"));
    return this;
  }

  /** Sets how many tasks may wait. With 0, a task is accepted only if a thread can take it. */
  public ExecutorBuilder queueCapacity(int capacity) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.queueCapacity = capacity;
    next.capacityByDefault = false;
    options.config = next.build();
    return gave("queue-capacity");
  }

  /** Sets whether a new thread or the queue comes first. The default is the thread. */
  public ExecutorBuilder growth(Growth growth) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.growth = Objects.requireNonNull(growth, "growth");
    options.config = next.build();
    return gave("growth");
  }

  /** Sets what happens when the pool is full: an {@link Overload}, or any other handler. */
  public ExecutorBuilder whenFull(RejectedExecutionHandler policy) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.handler = Objects.requireNonNull(policy, "whenFull");
    options.config = next.build();
    keys.addAll(Tuning.keysOf(policy));
    return this;
  }

  /**
   * Runs queued tasks by their {@link Prioritized priority}, and ties in order of arrival. It
   * cannot be combined with a discard-oldest policy.
   */
  public ExecutorBuilder byPriority() {
    PoolConfig.Builder next = options.config.toBuilder();
    next.byPriority = true;
    options.config = next.build();
    return gave("by-priority");
  }

  /**
   * Sets how long a task may wait. After that a future of the pool's fails with a time-out and is
   * not run; any other task runs late and is counted.
   */
  public ExecutorBuilder queueTimeout(Duration timeout) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.queueTimeoutNanos = ConfigRules.positiveNanos("queueTimeout", timeout);
    options.config = next.build();
    return gave("queue-timeout");
  }

  /**
   * Refuses work that would wait too long. When the wait that a new task can expect stays above
   * this, the pool is full for that task, and the {@link #whenFull} policy applies. A short burst
   * passes, and no accepted task is dropped. It is off by default.
   */
  public ExecutorBuilder maxQueueDelay(Duration delay) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.maxQueueDelayNanos = ConfigRules.positiveNanos("maxQueueDelay", delay);
    options.config = next.build();
    return gave("max-queue-delay");
  }

  /**
   * Sets the limits of a {@link Lane}, as in {@code lane("db", lane -> lane.maxConcurrency(10))}.
   *
   * @param name one short line with no dot, comma or equals sign
   */
  public ExecutorBuilder lane(String name, Consumer<LaneOptions> limits) {
    LaneOptions given = LaneOptions.of(name, limits);
    options.config = options.config.with(given::applyTo);
    keys.addAll(given.keys);
    return this;
  }

  /**
   * Puts the pool's time-outs and its lanes' rates on a clock that a test advances. Keep-alive,
   * self-sizing, {@link #maxQueueDelay} and the figures of {@code times()} stay in real time.
   *
   * @param clock a clock, which other pools may share
   * @return this builder
   */
  public ExecutorBuilder clock(ManualClock clock) {
    options.setClock(clock);
    return this;
  }

  /**
   * Sets whatever the given settings have a value for, as the other methods would.
   *
   * @throws dev.millrace.settings.SettingsException if they do not fit; then none is set
   */
  public ExecutorBuilder settings(PoolSettings settings) {
    options.config = ConfigSettings.withSettings(options.config, settings);
    keys.addAll(ConfigSettings.keysOf(settings));
    return this;
  }

  ExecutorBuilder startingAt(int threadsPerCpu) {
    options.threadsPerCpu = threadsPerCpu;
    return this;
  }

  ExecutorBuilder single() {
    threads(1);
    PoolConfig.Builder next = options.config.toBuilder();
    next.traits = new PoolTraits(next.traits.name(), next.traits.queueKind(), true, true);
    options.config = next.build();
    return this;
  }

  private ExecutorBuilder gave(String... given) {
    Collections.addAll(keys, given);
    return this;
  }

  /** Returns a new pool. It has no threads until a task arrives. */
  public MillraceExecutor build() {
    return new MillraceExecutor(this);
  }
}
