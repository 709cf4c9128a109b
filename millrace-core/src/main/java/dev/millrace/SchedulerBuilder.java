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
 * Builds a {@link MillraceScheduler}. By default it has one thread, adds more up to 64 when a timer
 * is due and all are busy, and refuses a timer when 1,000,000 are pending. A bad setting throws at
 * once, and is named with its value.
 */
public final class SchedulerBuilder {
  final PoolOptions options;

  /** The keys that have been given a value. */
  final Set<String> keys = new HashSet<>();

  SchedulerBuilder(String name) {
    options = PoolOptions.forScheduler(name);
  }

  /** Sets a fixed size. Threads start as they are needed. */
  public SchedulerBuilder threads(int threads) {
    options.setThreads(threads);
    return gave("core-threads", "max-threads");
  }

  /** Sets how many threads stay when idle, and how many there may be. */
  public SchedulerBuilder threads(int core, int max) {
    options.setThreads(core, max, false);
    return gave("core-threads", "max-threads");
  }

  /** Sets how long a thread above the core size idles before it ends. The default is 60 s. */
  public SchedulerBuilder keepAlive(Duration keepAlive) {
    options.setKeepAlive(keepAlive);
    return gave("keep-alive");
  }

  /** Sets the factory of the threads. It cannot be combined with {@link #daemon}. */
  public SchedulerBuilder threadFactory(ThreadFactory threadFactory) {
    options.setThreadFactory(threadFactory);
    return this;
  }

  /** Sets whether the threads are daemons. By default they are not. */
  public SchedulerBuilder daemon(boolean daemon) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.daemon = daemon;
    options.config = next.build();
    return gave("daemon");
  }

  /**
   * Has every failure given to a listener, once, instead of being logged. The listener may be
   * called by several threads at a time.
   */
  public SchedulerBuilder onFailure(Consumer<? super TaskFailure> listener) {
    options.onFailure = Objects.requireNonNull(listener, "onFailure");
    return this;
  }

  /**
   * Sets how long a task may run. After that it is interrupted and its future fails with a
   * time-out, even if it ignores the interrupt. Of a periodic task only that run fails, and the
   * task goes on.
   */
  public SchedulerBuilder runTimeout(Duration timeout) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.runTimeoutNanos = ConfigRules.positiveNanos("runTimeout", timeout);
    options.config = next.build();
    return gave("run-timeout");
  }

  /** Adds a propagator of thread-bound state. Several are installed in the order given. */
  public SchedulerBuilder context(ContextPropagator propagator) {
    options.propagators.add(Objects.requireNonNull(propagator, "context"));
    return this;
  }

  /** Sets how many timers may be pending. */
  public SchedulerBuilder queueCapacity(int capacity) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.queueCapacity = capacity;
    options.config = next.build();
    return gave("queue-capacity");
  }

  /**
   * Sets what happens to a new timer past the capacity: {@link Overload#reject}, {@link
   * Overload#discard}, {@link Overload#block()} or a custom handler. The other policies would fire
   * a timer early or drop the most urgent, and are refused.
   */
  public SchedulerBuilder whenFull(RejectedExecutionHandler policy) {
    PoolConfig.Builder next = options.config.toBuilder();
    next.handler = Objects.requireNonNull(policy, "whenFull");
    options.config = next.build();
    keys.addAll(Tuning.keysOf(policy));
    return this;
  }

  /**
   * Puts the pool's timers and time-outs on a clock that a test advances. Keep-alive and the
   * figures of {@code times()} stay in real time.
   *
   * @param clock a clock, which other pools may share
   * @return this builder
   */
  public SchedulerBuilder clock(ManualClock clock) {
    options.setClock(clock);
    return this;
  }

  /**
   * Replaces {@link System#nanoTime} as the clock of the timers, for tests. It must never go back.
   * While timers are pending, it is read every millisecond, so a test only has to move it on.
   * Time-outs and keep-alive stay in real time, and nothing waits for the timers that fall due.
   * Most tests are simpler with {@link #clock(ManualClock)}.
   */
  public SchedulerBuilder clock(LongSupplier nanoTime) {
    options.setClock(nanoTime);
    return this;
  }

  /**
   * Sets whatever the given settings have a value for, as the other methods would.
   *
   * @throws dev.millrace.settings.SettingsException if they do not fit; then none is set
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

  /** Returns a new scheduler. It has no threads until a task arrives. */
  public MillraceScheduler build() {
    return new MillraceScheduler(this);
  }
}
