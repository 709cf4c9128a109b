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
 * Builds a {@link MillraceExecutor}. Get one from {@link MillraceExecutor#builder}.
 *
 * <pre>{@code
 * MillraceExecutor orders =
 *     MillraceExecutor.builder("orders")
 *         .autoSize(2, 64)
 *         .queueCapacity(1_000)
 *         .whenFull(Overload.block(Duration.ofSeconds(1)))
 *         .runTimeout(Duration.ofSeconds(30))
 *         .build();
 * }</pre>
 *
 * <p>By default the pool sizes itself between 1 and 256 threads, queues up to 10,000 tasks, and
 * rejects a task when both are full. {@link #autoSize} sets other bounds for self-sizing, whereas
 * both {@code threads} methods turn it off.
 *
 * <p>Each method checks its arguments at once, also against the options set so far, and a null
 * throws {@link NullPointerException}. A builder is not thread-safe.
 */
public final class ExecutorBuilder {
  final PoolOptions options;

  /** The keys that have been given a value. */
  final Set<String> keys = new HashSet<>();

  ExecutorBuilder(String name) {
    options = PoolOptions.forExecutor(name);
  }

  /**
   * Gives the pool a fixed size, and turns self-sizing off. Threads start as they are needed.
   *
   * @param threads both the core and the maximum size; 1 or more
   * @return this builder
   * @throws IllegalArgumentException if {@code threads} is less than 1
   */
  public ExecutorBuilder threads(int threads) {
    options.setThreads(threads);
    return gave("core-threads", "max-threads", "auto-size");
  }

  /**
   * Sets the core and maximum size, and turns self-sizing off. A task that finds every thread busy
   * then gets a new one, up to {@code max}, whether or not that helps. For a pool that sizes itself
   * between two bounds, call {@link #autoSize} instead.
   *
   * @param core how many threads stay when idle; from 0 to {@code max}
   * @param max the most threads; 1 or more
   * @return this builder
   * @throws IllegalArgumentException if either is out of range
   * @see #growth
   */
  public ExecutorBuilder threads(int core, int max) {
    options.setThreads(core, max, false);
    return gave("core-threads", "max-threads", "auto-size");
  }

  /**
   * Has the pool size itself between two bounds; the default is {@code autoSize(1, 256)}. The pool
   * adds threads while tasks wait, unless the CPUs are busy or it has measured that more threads
   * only slow the tasks down. Of this method and {@code threads}, the later call counts.
   *
   * <p>The bounds are the pool's core and maximum size, so {@link MillraceExecutor#resize} and the
   * size setters move them.
   *
   * @param min how many threads stay when idle; from 0 to {@code max}
   * @param max the most threads; 1 or more. The pool can reach it in a burst or an outage.
   * @return this builder
   * @throws IllegalArgumentException if either is out of range, or after {@link #virtualThreads}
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
   * Sets the listener for the decisions of a self-sizing pool. By default there is none.
   *
   * @param listener called with each decision, in order, on a background thread. If it falls 64
   *     decisions behind, it misses the oldest.
   * @return this builder
   */
  public ExecutorBuilder onSizing(Consumer<? super SizingDecision> listener) {
    options.onSizing = Objects.requireNonNull(listener, "onSizing");
    return this;
  }

  /**
   * Sets how long a thread above the core size may be idle before it ends.
   *
   * @param keepAlive zero or more; 60 seconds by default
   * @return this builder
   * @throws IllegalArgumentException if it is negative
   */
  public ExecutorBuilder keepAlive(Duration keepAlive) {
    options.setKeepAlive(keepAlive);
    return gave("keep-alive");
  }

  /**
   * Sets where the pool gets its threads. By default they are named {@code NAME-N}, and have the
   * thread group and context class loader of the thread that builds the pool.
   *
   * @param threadFactory any factory; the pool reuses its threads
   * @return this builder
   * @throws IllegalArgumentException after {@link #daemon} or {@link #virtualThreads}
   */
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

  /**
   * Sets whether the threads are daemons, which do not keep the JVM from exiting.
   *
   * @param daemon false by default
   * @return this builder
   * @throws IllegalArgumentException after {@link #threadFactory}, since the factory decides this
   */
  public ExecutorBuilder daemon(boolean daemon) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.daemon = daemon;
    options.config = next.build();
    return gave("daemon");
  }

  /**
   * Sends every failure of a task to a listener instead of the log. By default, the logger {@code
   * dev.millrace} gets the failures of tasks given to {@code execute}, time-outs, and the failures
   * of futures that nobody reads (with {@code get}, {@code join} or a handler) within five seconds.
   *
   * @param listener called once for each failure, on the task's thread or a background thread, and
   *     so by several threads at a time
   * @return this builder
   */
  public ExecutorBuilder onFailure(Consumer<? super TaskFailure> listener) {
    options.onFailure = Objects.requireNonNull(listener, "onFailure");
    return this;
  }

  /**
   * Limits how long a task may run. At the limit the task is interrupted, and its future fails with
   * a {@link java.util.concurrent.TimeoutException} even if the task ignores the interrupt.
   *
   * @param timeout a positive time from the task's start; no limit by default
   * @return this builder
   * @throws IllegalArgumentException if it is zero or negative
   */
  public ExecutorBuilder runTimeout(Duration timeout) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.runTimeoutNanos = ConfigRules.positiveNanos("runTimeout", timeout);
    options.config = next.build();
    return gave("run-timeout");
  }

  /**
   * Carries thread-bound state, such as a trace or a log context, from each submitter to its task.
   * By default none is carried.
   *
   * @param propagator added to those of earlier calls, and installed after them
   * @return this builder
   */
  public ExecutorBuilder context(ContextPropagator propagator) {
    options.propagators.add(Objects.requireNonNull(propagator, "context"));
    return this;
  }

  /**
   * Sets how many tasks may wait for a thread. Beyond that, the {@link #whenFull} policy applies.
   *
   * @param capacity 0 or more; 10,000 by default, or more with {@link #virtualThreads}. With 0, a
   *     task is accepted only if a thread can take it.
   * @return this builder
   * @throws IllegalArgumentException if it is negative
   */
  public ExecutorBuilder queueCapacity(int capacity) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.queueCapacity = capacity;
    next.capacityByDefault = false;
    options.config = next.build();
    return gave("queue-capacity");
  }

  /**
   * Sets whether a task that finds every thread busy gets a new thread or is queued.
   *
   * @param growth {@link Growth#THREADS_FIRST} by default
   * @return this builder
   */
  public ExecutorBuilder growth(Growth growth) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.growth = Objects.requireNonNull(growth, "growth");
    options.config = next.build();
    return gave("growth");
  }

  /**
   * Sets what happens to a task when the threads are busy and the queue is full.
   *
   * @param policy an {@link Overload} or any other handler; {@link Overload#reject} by default
   * @return this builder
   * @throws IllegalArgumentException for a discard-oldest policy after {@link #byPriority}
   */
  public ExecutorBuilder whenFull(RejectedExecutionHandler policy) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.handler = Objects.requireNonNull(policy, "whenFull");
    options.config = next.build();
    keys.addAll(Tuning.keysOf(policy));
    return this;
  }

  /**
   * Starts queued tasks by their {@linkplain Prioritized priority}: the highest first, and ties in
   * order of arrival. By default the queue is first in, first out.
   *
   * @return this builder
   * @throws IllegalArgumentException if the {@link #whenFull} policy is discard-oldest
   */
  public ExecutorBuilder byPriority() {
    PoolConfig.Builder next = options.config.toBuilder();
    next.byPriority = true;
    options.config = next.build();
    return gave("by-priority");
  }

  /**
   * Limits how long a task may wait in the queue. At the limit, a task from {@code submit} or
   * {@code supply} is not run, and its future fails with a {@link
   * java.util.concurrent.TimeoutException}. A task from {@code execute} has no future to fail, so
   * it runs late, and that is counted and logged.
   *
   * @param timeout a positive time; no limit by default
   * @return this builder
   * @throws IllegalArgumentException if it is zero or negative
   */
  public ExecutorBuilder queueTimeout(Duration timeout) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.queueTimeoutNanos = ConfigRules.positiveNanos("queueTimeout", timeout);
    options.config = next.build();
    return gave("queue-timeout");
  }

  /**
   * Refuses work that would wait too long. When the wait that a new task can expect stays above the
   * limit, the pool is full for that task, and the {@link #whenFull} policy applies. A short burst
   * passes, and no accepted task is dropped.
   *
   * @param delay a positive time, such as a third of your callers' time-out; no limit by default
   * @return this builder
   * @throws IllegalArgumentException if it is zero or negative
   */
  public ExecutorBuilder maxQueueDelay(Duration delay) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.maxQueueDelayNanos = ConfigRules.positiveNanos("maxQueueDelay", delay);
    options.config = next.build();
    return gave("max-queue-delay");
  }

  /**
   * Sets the limits of a {@link Lane}, a named queue whose tasks run on the pool's threads. For
   * example: {@code lane("db", lane -> lane.maxConcurrency(10))}.
   *
   * @param name one line of up to 200 characters, with no dot, comma or equals sign and no space at
   *     either end
   * @param limits called at once, to set them; those that it leaves out stay as they are
   * @return this builder
   * @throws IllegalArgumentException if the name or a limit is not valid, or for a 257th lane
   */
  public ExecutorBuilder lane(String name, Consumer<LaneOptions> limits) {
    LaneOptions given = LaneOptions.of(name, limits);
    options.config = options.config.with(given::applyTo);
    keys.addAll(given.keys);
    return this;
  }

  /**
   * Puts the pool's time-outs and its lanes' rates on a clock that a test advances. Keep-alive,
   * self-sizing, {@link #maxQueueDelay} and the statistics of {@code times()} stay in real time.
   *
   * @param clock takes the place of the system's clock; other pools may share it
   * @return this builder
   */
  public ExecutorBuilder clock(ManualClock clock) {
    options.setClock(clock);
    return this;
  }

  /**
   * Sets options from text, such as {@code PoolSettings.of(Map.of("max-threads", "64"))}.
   *
   * <p>Giving {@code threads}, or both {@code core-threads} and {@code max-threads} in one call,
   * turns the default self-sizing off, unless {@code auto-size} is true or {@link #autoSize} was
   * called. Giving only one of the two sizes moves that bound, and the pool still sizes itself.
   *
   * @param settings the values to set; the other options stay as they are
   * @return this builder
   * @throws dev.millrace.settings.SettingsException if they do not fit together or with the options
   *     set so far; then none is set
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

  /**
   * Builds a pool, which has no threads until a task arrives.
   *
   * @return a new pool, which the caller must close or shut down
   * @throws dev.millrace.settings.SettingsException if this builder came from a {@link Tuner} or a
   *     settings file whose settings do not fit its options
   */
  public MillraceExecutor build() {
    return new MillraceExecutor(this);
  }
}
