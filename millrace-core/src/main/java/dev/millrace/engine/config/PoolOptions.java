package dev.millrace.engine.config;

import dev.millrace.engine.config.PoolTraits.QueueKind;
import dev.millrace.internal.timer.Advancer;
import dev.millrace.internal.timer.ManualClockAccess;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Growth;
import dev.millrace.queue.WorkQueue;
import dev.millrace.stats.SizingDecision;
import dev.millrace.stats.TaskFailure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The arguments of a builder or constructor: the initial config and the user's callbacks. */
public final class PoolOptions {
  private static final AtomicInteger UNNAMED = new AtomicInteger();

  public PoolConfig config;

  /** Null for the default factory. */
  public @Nullable ThreadFactory threadFactory;

  public @Nullable Consumer<? super TaskFailure> onFailure;
  public @Nullable Consumer<? super SizingDecision> onSizing;
  public final List<ContextPropagator> propagators = new ArrayList<>();

  /** The initial self-sizing limit, per CPU. */
  public int threadsPerCpu = 1;

  /** The queue that a constructor was given. */
  public @Nullable BlockingQueue<Runnable> queue;

  /** The clock of a scheduler's timers; null for the system's. */
  public @Nullable LongSupplier clock;

  /** Null unless the clock is manual, and so drives time-outs and rates too. */
  public @Nullable Advancer advancer;

  /** Identifies the source of settings that has handed out this builder, if any. */
  public @Nullable Object source;

  /** Adds that source's settings to the config when the pool is built, or throws. */
  public @Nullable UnaryOperator<PoolConfig> beforeBuild;

  private PoolOptions(PoolConfig.Builder values) {
    config = values.build();
  }

  public static PoolOptions forExecutor(String name) {
    PoolConfig.Builder values =
        builderDefaults(
            name, QueueKind.WORK_QUEUE, PoolConfig.DEFAULT_MAX, PoolConfig.DEFAULT_CAPACITY);
    values.growth = Growth.THREADS_FIRST;
    values.autoSize = true;
    values.sizesByDefault = true;
    values.maxByDefault = true;
    values.capacityByDefault = true;
    return new PoolOptions(values);
  }

  public static PoolOptions forScheduler(String name) {
    return new PoolOptions(builderDefaults(name, QueueKind.TIMERS, 64, 1_000_000));
  }

  private static PoolConfig.Builder builderDefaults(
      String name, QueueKind queueKind, int max, int queueCapacity) {
    ConfigRules.checkName(name);
    PoolConfig.Builder values =
        new PoolConfig.Builder(new PoolTraits(name, queueKind, true, false));
    values.core = 1;
    values.max = max;
    values.keepAliveNanos = TimeUnit.SECONDS.toNanos(60);
    values.queueCapacity = queueCapacity;
    return values;
  }

  /** Returns the arguments of a JDK-style constructor. A scheduler passes a null queue. */
  public static PoolOptions forConstructor(
      int core,
      int max,
      long keepAliveNanos,
      @Nullable BlockingQueue<Runnable> queue,
      ThreadFactory threadFactory,
      RejectedExecutionHandler handler) {
    QueueKind kind = queue instanceof WorkQueue ? QueueKind.WORK_QUEUE : QueueKind.FOREIGN;
    String name = "millrace-" + UNNAMED.incrementAndGet();
    PoolConfig.Builder values =
        new PoolConfig.Builder(
            new PoolTraits(name, queue == null ? QueueKind.TIMERS : kind, false, false));
    values.core = core;
    values.max = max;
    values.keepAliveNanos = keepAliveNanos;
    values.queueCapacity = Integer.MAX_VALUE;
    values.handler = Objects.requireNonNull(handler, "handler");
    values.hasOwnFactory = true;
    PoolOptions options = new PoolOptions(values);
    options.threadFactory = Objects.requireNonNull(threadFactory, "threadFactory");
    options.queue = queue;
    return options;
  }

  public void setThreads(int threads) {
    if (threads < 1) {
      throw new IllegalArgumentException("threads must be 1 or more, but was " + threads);
    }
    setThreads(threads, threads, false);
  }

  public void setThreads(int core, int max, boolean autoSize) {
    PoolConfig.Builder next = config.toBuilder();
    next.core = core;
    next.max = max;
    next.autoSize = autoSize;
    next.sizesByDefault = false;
    next.maxByDefault = false;
    config = next.build();
  }

  public void setKeepAlive(Duration keepAlive) {
    Objects.requireNonNull(keepAlive, "keepAlive");
    PoolConfig.Builder next = config.toBuilder();
    next.keepAliveNanos = TimeUnit.NANOSECONDS.convert(keepAlive);
    config = next.build();
  }

  public void setClock(LongSupplier source) {
    Advancer manual = ManualClockAccess.advancerOf(Objects.requireNonNull(source, "clock"));
    advancer = manual;
    clock = manual == null ? source : manual.time;
  }

  public void setThreadFactory(ThreadFactory factory) {
    Objects.requireNonNull(factory, "threadFactory");
    PoolConfig.Builder next = config.toBuilder();
    next.hasOwnFactory = true;
    config = next.build();
    threadFactory = factory;
  }
}
