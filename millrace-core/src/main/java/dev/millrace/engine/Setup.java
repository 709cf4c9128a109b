package dev.millrace.engine;

import dev.millrace.internal.support.Text;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Growth;
import dev.millrace.policy.Overload;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.SizingDecision;
import dev.millrace.stats.TaskFailure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The settings that an {@link Engine} starts with. A builder fills one in; a JDK-style constructor
 * gets one with the JDK's values. The engine copies what it needs.
 */
public final class Setup {
  private static final AtomicInteger UNNAMED = new AtomicInteger();

  /** The queues, which differ in the settings that they allow. */
  enum QueueKind {
    OURS,
    FOREIGN,
    TIMERS
  }

  public final String name;

  /**
   * Whether the pool takes the safe choices that the JDK's contract rules out: it cancels what
   * {@code shutdownNow} returns, resolves nested waits, and feeds batches through its queue.
   */
  final boolean safeChoices;

  QueueKind queueKind;
  public int queueCapacity;
  public Sizes sizes;

  /** Whether it sizes itself only because nobody has said otherwise. */
  public boolean sizesByDefault;

  public Growth growth;
  public RejectedExecutionHandler handler;

  /** Null for the pool's own, which {@code daemon} configures. */
  @Nullable ThreadFactory threadFactory;

  /** Whether the user has given the factory; a copy for tuning says so without holding it. */
  boolean hasOwnFactory;

  @Nullable Boolean daemon;
  public boolean byPriority;

  /** Whether the pool refuses a second worker, and never runs two tasks at once. */
  public boolean single;

  public @Nullable Consumer<? super TaskFailure> onFailure;
  public @Nullable Consumer<? super SizingDecision> onSizing;
  public final List<ContextPropagator> propagators = new ArrayList<>();

  /** Zero for none. */
  public long queueTimeoutNanos;

  /** Zero for none. */
  public long runTimeoutNanos;

  /** Holds the settings that the engine only keeps, such as alarm rules. Null for the defaults. */
  @Nullable PoolSettings passive;

  /** The builder's own values of what a source of settings has put in before the pool is built. */
  @Nullable PoolSettings beforeSource;

  /** Stands for the source of settings whose builder this is, if any. */
  @Nullable Object source;

  private @Nullable UnaryOperator<Setup> beforeBuild;

  private Setup(
      String name,
      QueueKind queueKind,
      boolean safeChoices,
      Sizes sizes,
      Growth growth,
      RejectedExecutionHandler handler) {
    this.name = name;
    this.queueKind = queueKind;
    this.safeChoices = safeChoices;
    this.sizes = sizes;
    this.growth = growth;
    this.handler = handler;
  }

  /** Returns the defaults of an executor's builder. */
  public static Setup forExecutor(String name) {
    Setup setup = forBuilder(name, QueueKind.OURS, 256, Growth.THREADS_FIRST);
    setup.queueCapacity = 10_000;
    setup.sizeItself(1);
    setup.sizesByDefault = true;
    return setup;
  }

  /** Returns the defaults of a scheduler's builder. */
  public static Setup forScheduler(String name) {
    Setup setup = forBuilder(name, QueueKind.TIMERS, 64, Growth.QUEUE_FIRST);
    setup.queueCapacity = 1_000_000;
    return setup;
  }

  private static Setup forBuilder(String name, QueueKind queueKind, int maxThreads, Growth growth) {
    if (!Text.isName(Objects.requireNonNull(name, "name"))) {
      throw new IllegalArgumentException(
          "name must be one short line that is not blank, but was \"" + Text.oneLine(name) + "\"");
    }
    Sizes sizes = new Sizes(1, maxThreads, TimeUnit.SECONDS.toNanos(60), false);
    return new Setup(name, queueKind, true, sizes, growth, Overload.reject());
  }

  /** Sets the factory, unless {@link #setDaemon} has been called. */
  public void setThreadFactory(ThreadFactory factory) {
    checkThreads(Objects.requireNonNull(factory, "threadFactory"), daemon);
    threadFactory = factory;
    hasOwnFactory = true;
  }

  /** Configures the pool's own factory, unless {@link #setThreadFactory} has replaced that. */
  public void setDaemon(boolean value) {
    checkThreads(threadFactory, value);
    daemon = value;
  }

  private static void checkThreads(@Nullable ThreadFactory factory, @Nullable Boolean daemon) {
    if (factory != null && daemon != null) {
      throw new IllegalArgumentException(
          "daemon(" + daemon + ") cannot be combined with threadFactory: set it in the factory");
    }
  }

  /** Sets core and maximum to the same number. */
  public void setThreads(int threads) {
    if (threads < 1) {
      throw new IllegalArgumentException("threads must be 1 or more, but was " + threads);
    }
    setThreads(threads, threads);
  }

  /** Sets core and maximum, and turns self-sizing off. */
  public void setThreads(int core, int max) {
    sizes = sizes.withThreads(core, max).withAutoLimit(0);
    sizesByDefault = false;
  }

  /** Turns self-sizing on within the present bounds, to begin at so many threads for each CPU. */
  public void sizeItself(int threadsPerCpu) {
    sizes = sizes.withAutoLimit(threadsPerCpu * Runtime.getRuntime().availableProcessors());
  }

  /** Sets how long a worker above the core size idles. */
  public void setKeepAlive(Duration keepAlive) {
    sizes =
        sizes.withKeepAlive(
            TimeUnit.NANOSECONDS.convert(Objects.requireNonNull(keepAlive, "keepAlive")));
  }

  /** Notes that a source of settings has handed out this setup's builder. */
  public void setSource(Object token, UnaryOperator<Setup> prepare) {
    source = token;
    beforeBuild = prepare;
  }

  /**
   * Returns what a pool that is built now starts with, or throws if its source's settings clash.
   */
  public Setup forBuild() {
    return beforeBuild == null ? this : beforeBuild.apply(this);
  }

  Setup copy() {
    Setup copy = tunablePart();
    copy.threadFactory = threadFactory;
    copy.onFailure = onFailure;
    copy.onSizing = onSizing;
    copy.propagators.addAll(propagators);
    return copy;
  }

  /** Returns a copy of all that settings can describe, without the listeners and the factory. */
  Setup tunablePart() {
    Setup copy = new Setup(name, queueKind, safeChoices, sizes, growth, handler);
    copy.queueCapacity = queueCapacity;
    copy.sizesByDefault = sizesByDefault;
    copy.hasOwnFactory = hasOwnFactory;
    copy.daemon = daemon;
    copy.byPriority = byPriority;
    copy.single = single;
    copy.queueTimeoutNanos = queueTimeoutNanos;
    copy.runTimeoutNanos = runTimeoutNanos;
    copy.passive = passive;

    copy.source = source;
    return copy;
  }

  /** Converts a setting that must be positive, and saturates a huge one. */
  public static long positiveNanos(String setting, Duration value) {
    if (Objects.requireNonNull(value, setting).isNegative() || value.isZero()) {
      throw new IllegalArgumentException(setting + " must be positive, but was " + value);
    }
    return TimeUnit.NANOSECONDS.convert(value);
  }

  /** Returns the JDK's behaviour, with the arguments of one of its constructors. */
  public static Setup forConstructor(
      Sizes sizes, ThreadFactory threadFactory, RejectedExecutionHandler handler) {
    Objects.requireNonNull(threadFactory, "threadFactory");
    Objects.requireNonNull(handler, "handler");
    String name = "millrace-" + UNNAMED.incrementAndGet();
    Setup setup = new Setup(name, QueueKind.OURS, false, sizes, Growth.QUEUE_FIRST, handler);
    setup.queueCapacity = Integer.MAX_VALUE;
    setup.setThreadFactory(threadFactory);
    return setup;
  }
}
