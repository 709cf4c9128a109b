package dev.millrace.engine.config;

import dev.millrace.policy.Growth;
import dev.millrace.policy.Overload;
import dev.millrace.settings.PoolSettings;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a pool, as one immutable value. A change replaces the whole value, so nobody sees
 * half of one, and an invalid value cannot be made.
 */
public final class PoolConfig {
  public final PoolTraits traits;
  public final int core;
  public final int max;
  public final long keepAliveNanos;
  public final boolean coreTimesOut;
  public final boolean autoSize;

  /** Whether it sizes itself only because the code has not said otherwise. */
  public final boolean sizesByDefault;

  public final Growth growth;

  /** As last set through the pool. Users can also set it on a {@code WorkQueue} itself. */
  public final int queueCapacity;

  public final boolean byPriority;
  public final RejectedExecutionHandler handler;

  // Zero for none.
  public final long queueTimeoutNanos;
  public final long runTimeoutNanos;

  public final @Nullable Boolean daemon;
  public final boolean hasOwnFactory;

  /** Holds the settings that the engine only keeps, such as alarm rules. Null for the defaults. */
  public final @Nullable PoolSettings passive;

  // The pool sets the next two itself. They are here so that a worker needs one volatile read.

  /** The number of workers that self-sizing allows at present, or 0. */
  public final int autoLimit;

  /** A worker that was started under another generation must be replaced. */
  public final int generation;

  /** The most workers that there may be now: the self-sizing limit within the bounds, or max. */
  public final int limit;

  /** Up to this many workers, a new task gets a new thread in preference to the queue. */
  public final int eagerLimit;

  /** The values of a config that is being made. */
  public static final class Builder {
    public PoolTraits traits;
    public int core;
    public int max;
    public long keepAliveNanos;
    public boolean coreTimesOut;
    public boolean autoSize;
    public boolean sizesByDefault;
    public Growth growth = Growth.QUEUE_FIRST;
    public int queueCapacity;
    public boolean byPriority;
    public RejectedExecutionHandler handler = Overload.reject();
    public long queueTimeoutNanos;
    public long runTimeoutNanos;
    public @Nullable Boolean daemon;
    public boolean hasOwnFactory;
    public @Nullable PoolSettings passive;
    public int autoLimit;
    public int generation;

    public Builder(PoolTraits traits) {
      this.traits = traits;
    }

    /** Returns the config, or throws an {@link IllegalArgumentException} that names a bad value. */
    public PoolConfig build() {
      return new PoolConfig(this);
    }
  }

  private PoolConfig(Builder values) {
    traits = values.traits;
    core = values.core;
    max = values.max;
    keepAliveNanos = values.keepAliveNanos;
    coreTimesOut = values.coreTimesOut;
    autoSize = values.autoSize;
    sizesByDefault = values.sizesByDefault;
    growth = values.growth;
    queueCapacity = values.queueCapacity;
    byPriority = values.byPriority;
    handler = values.handler;
    queueTimeoutNanos = values.queueTimeoutNanos;
    runTimeoutNanos = values.runTimeoutNanos;
    daemon = values.daemon;
    hasOwnFactory = values.hasOwnFactory;
    passive = values.passive;
    autoLimit = values.autoLimit;
    generation = values.generation;
    limit = autoLimit == 0 ? max : Math.min(Math.max(autoLimit, core), max);
    eagerLimit = growth == Growth.THREADS_FIRST ? limit : core;
    ConfigRules.check(this);
  }

  public Builder toBuilder() {
    Builder values = new Builder(traits);
    values.core = core;
    values.max = max;
    values.keepAliveNanos = keepAliveNanos;
    values.coreTimesOut = coreTimesOut;
    values.autoSize = autoSize;
    values.sizesByDefault = sizesByDefault;
    values.growth = growth;
    values.queueCapacity = queueCapacity;
    values.byPriority = byPriority;
    values.handler = handler;
    values.queueTimeoutNanos = queueTimeoutNanos;
    values.runTimeoutNanos = runTimeoutNanos;
    values.daemon = daemon;
    values.hasOwnFactory = hasOwnFactory;
    values.passive = passive;
    values.autoLimit = autoLimit;
    values.generation = generation;
    return values;
  }

  /** Returns a changed copy, or throws if that is not valid. */
  public PoolConfig with(Consumer<Builder> change) {
    Builder values = toBuilder();
    change.accept(values);
    return values.build();
  }

  /** Returns how many workers there must be before a task is left to wait in the queue. */
  public int requiredWorkers() {
    return Math.max(eagerLimit, 1);
  }

  /** Returns how many workers never time out. */
  public int permanentWorkers() {
    return coreTimesOut ? 0 : core;
  }
}
