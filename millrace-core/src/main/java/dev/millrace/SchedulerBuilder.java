package dev.millrace;

import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.tuning.ConfigSettings;
import dev.millrace.engine.tuning.Tuning;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.TaskFailure;
import dev.millrace.time.ManualClock;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Builds a {@link MillraceScheduler}. Get one from {@link MillraceScheduler#builder}.
 *
 * <pre>{@code
 * MillraceScheduler jobs =
 *     MillraceScheduler.builder("jobs")
 *         .threads(1, 8)
 *         .runTimeout(Duration.ofMinutes(5))
 *         .onFailure(failure -> failure.cause().printStackTrace())
 *         .build();
 * }</pre>
 *
 * <p>By default the scheduler keeps one thread, adds more up to 64 when a timer is due and all are
 * busy, and rejects a timer when 1,000,000 are pending. That is its only way of growing: it has no
 * {@link ExecutorBuilder#autoSize autoSize}.
 *
 * <p>Each method checks its arguments at once, also against the options set so far, and a null
 * throws {@link NullPointerException}. A builder is not thread-safe.
 */
public final class SchedulerBuilder {
  final PoolOptions options;

  /** The keys that have been given a value. */
  final Set<String> keys = new HashSet<>();

  SchedulerBuilder(String name) {
    options = PoolOptions.forScheduler(name);
  }

  /**
   * Sets a fixed size. Threads start as they are needed.
   *
   * @param threads both the core and the maximum size; 1 or more
   * @return this builder
   * @throws IllegalArgumentException if {@code threads} is less than 1
   */
  public SchedulerBuilder threads(int threads) {
    options.setThreads(threads);
    return gave("core-threads", "max-threads");
  }

  /**
   * Sets the core and maximum size. Above the core size, a thread is added when a timer is 1 ms
   * overdue and all threads are busy.
   *
   * @param core how many threads stay when idle; from 0 to {@code max}, and 1 by default
   * @param max the most threads; 1 or more, and 64 by default
   * @return this builder
   * @throws IllegalArgumentException if either is out of range
   */
  public SchedulerBuilder threads(int core, int max) {
    options.setThreads(core, max, false);
    return gave("core-threads", "max-threads");
  }

  /**
   * Sets how long a thread above the core size may be idle before it ends.
   *
   * @param keepAlive zero or more; 60 seconds by default
   * @return this builder
   * @throws IllegalArgumentException if it is negative
   */
  public SchedulerBuilder keepAlive(Duration keepAlive) {
    options.setKeepAlive(keepAlive);
    return gave("keep-alive");
  }

  /**
   * Sets where the scheduler gets its threads. By default they are named {@code NAME-N}.
   *
   * @param threadFactory any factory; the scheduler reuses its threads
   * @return this builder
   * @throws IllegalArgumentException after {@link #daemon}
   */
  public SchedulerBuilder threadFactory(ThreadFactory threadFactory) {
    options.setThreadFactory(threadFactory);
    return this;
  }

  /**
   * Sets whether the threads are daemons, which do not keep the JVM from exiting.
   *
   * @param daemon false by default
   * @return this builder
   * @throws IllegalArgumentException after {@link #threadFactory}, since the factory decides this
   */
  public SchedulerBuilder daemon(boolean daemon) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.daemon = daemon;
    options.config = next.build();
    return gave("daemon");
  }

  /**
   * Sends every failure of a task to a listener instead of the log. By default, the logger {@code
   * dev.millrace} gets the failures of periodic tasks, time-outs, and the failures of futures that
   * nobody reads (with {@code get}, {@code join} or a handler) within five seconds.
   *
   * @param listener called once for each failure, on the task's thread or a background thread, and
   *     so by several threads at a time
   * @return this builder
   */
  public SchedulerBuilder onFailure(Consumer<? super TaskFailure> listener) {
    options.onFailure = Objects.requireNonNull(listener, "onFailure");
    return this;
  }

  /**
   * Limits how long a task may run. At the limit the task is interrupted, and its future fails with
   * a {@link java.util.concurrent.TimeoutException} even if the task ignores the interrupt. Of a
   * periodic task only that run fails, and the task goes on.
   *
   * @param timeout a positive time from the start of a run; no limit by default
   * @return this builder
   * @throws IllegalArgumentException if it is zero or negative
   */
  public SchedulerBuilder runTimeout(Duration timeout) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.runTimeoutNanos = ConfigRules.positiveNanos("runTimeout", timeout);
    options.config = next.build();
    return gave("run-timeout");
  }

  /**
   * Carries thread-bound state, such as a trace or a log context, from each submitter to its task,
   * unless the task is periodic. By default none is carried.
   *
   * @param propagator added to those of earlier calls, and installed after them
   * @return this builder
   */
  public SchedulerBuilder context(ContextPropagator propagator) {
    options.propagators.add(Objects.requireNonNull(propagator, "context"));
    return this;
  }

  /**
   * Sets how many timers may be pending. A periodic task that was accepted is never refused its
   * next run.
   *
   * @param capacity 1 or more; 1,000,000 by default
   * @return this builder
   * @throws IllegalArgumentException if it is less than 1
   */
  public SchedulerBuilder queueCapacity(int capacity) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.queueCapacity = capacity;
    options.config = next.build();
    return gave("queue-capacity");
  }

  /**
   * Sets what happens to a new timer when the {@link #queueCapacity} is reached.
   *
   * @param policy {@link Overload#reject}, which is the default, {@link Overload#discard}, {@link
   *     Overload#block()} or a custom handler
   * @return this builder
   * @throws IllegalArgumentException for a caller-runs or fallback policy, which would run a timer
   *     early, or for discard-oldest, which would drop the most urgent
   */
  public SchedulerBuilder whenFull(RejectedExecutionHandler policy) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.handler = Objects.requireNonNull(policy, "whenFull");
    options.config = next.build();
    keys.addAll(Tuning.keysOf(policy));
    return this;
  }

  /**
   * Puts the timers and time-outs on a clock that a test advances. Keep-alive and the statistics of
   * {@code times()} stay in real time.
   *
   * @param clock takes the place of the system's clock; other pools may share it
   * @return this builder
   */
  public SchedulerBuilder clock(ManualClock clock) {
    options.setClock(clock);
    return this;
  }

  /**
   * Replaces {@link System#nanoTime} as the clock of the timers, for tests. While timers are
   * pending, it is read every millisecond, so a test only has to move it on. Time-outs and
   * keep-alive stay in real time, and nothing waits for the timers that fall due. Most tests are
   * simpler with {@link #clock(ManualClock)}.
   *
   * @param nanoTime a time in nanoseconds, which must never go back
   * @return this builder
   */
  public SchedulerBuilder clock(LongSupplier nanoTime) {
    options.setClock(nanoTime);
    return this;
  }

  /**
   * Sets options from text, such as {@code PoolSettings.of(Map.of("max-threads", "8"))}.
   *
   * @param settings the values to set; the other options stay as they are
   * @return this builder
   * @throws dev.millrace.settings.SettingsException if they do not fit together or with the options
   *     set so far, or if a scheduler has no such setting; then none is set
   */
  public SchedulerBuilder settings(PoolSettings settings) {
    options.config = ConfigSettings.withSettings(options.config, settings);
    keys.addAll(ConfigSettings.keysOf(settings));
    return this;
  }

  private SchedulerBuilder gave(String... given) {
    Collections.addAll(keys, given);
    return this;
  }

  /**
   * Builds a scheduler, which has no threads until a task arrives.
   *
   * @return a new scheduler, which the caller must close or shut down
   * @throws dev.millrace.settings.SettingsException if this builder came from a {@link Tuner} or a
   *     settings file whose settings do not fit its options
   */
  public MillraceScheduler build() {
    return new MillraceScheduler(this);
  }
}
