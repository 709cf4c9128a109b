package dev.millrace.engine.config;

import dev.millrace.internal.queue.Channel;
import dev.millrace.policy.Growth;
import dev.millrace.policy.Overload;
import dev.millrace.settings.PoolSettings;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a pool, as one immutable value. A change replaces the whole value, so no thread
 * sees a partial update. The builder rejects invalid values.
 */
public final class PoolConfig {
  static final int DEFAULT_MAX = 256;
  static final int DEFAULT_CAPACITY = 10_000;

  /** More than a service should ever wait for at once. */
  private static final int DEFAULT_VIRTUAL_MAX = 100_000;

  /** A virtual thread's stack is on the heap. It takes 1 KB at least, and often several. */
  private static final long HEAP_BYTES_PER_VIRTUAL_THREAD = 8_192;

  public final PoolTraits traits;
  public final int core;
  public final int max;
  public final long keepAliveNanos;
  public final boolean coreTimesOut;
  public final boolean autoSize;

  /** Whether self-sizing is on only as the default, which an explicit core and maximum turn off. */
  public final boolean sizesByDefault;

  public final Growth growth;

  /** As last set through the pool. Users can also set it on a {@code WorkQueue} itself. */
  public final int queueCapacity;

  public final boolean byPriority;
  public final RejectedExecutionHandler handler;

  // Zero for none.
  public final long queueTimeoutNanos;
  public final long runTimeoutNanos;
  public final long maxQueueDelayNanos;

  /** The limits of the lanes that have been given any, by name. It is immutable. */
  public final Map<String, LaneConfig> lanes;

  public final @Nullable Boolean daemon;
  public final boolean hasOwnFactory;

  /** Whether each task gets a new virtual thread. */
  public final boolean virtualThreads;

  /** Settings that the engine only stores, such as alarm rules. Null for the defaults. */
  public final @Nullable PoolSettings otherSettings;

  // The pool sets the next two itself. They are here so that a worker needs one volatile read.

  /** The number of workers that self-sizing allows at present, or 0. */
  public final int autoLimit;

  /** A worker that was started under another generation must be replaced. */
  public final int generation;

  /** The most workers that there may be now: the self-sizing limit within the bounds, or max. */
  public final int limit;

  /** Up to this many workers, a new task gets a new thread in preference to the queue. */
  public final int eagerLimit;

  /** A private copy of the builder, which is never changed or handed out. */
  private final Builder values;

  public static final class Builder implements Cloneable {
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
    public long maxQueueDelayNanos;
    public Map<String, LaneConfig> lanes = Map.of();
    public @Nullable Boolean daemon;
    public boolean hasOwnFactory;
    public boolean virtualThreads;

    /** Whether nobody has given a maximum, so that it follows the type of the threads. */
    public boolean maxByDefault;

    /** The same for the queue's capacity. */
    public boolean capacityByDefault;

    public @Nullable PoolSettings otherSettings;
    public int autoLimit;
    public int generation;

    public Builder(PoolTraits traits) {
      this.traits = traits;
    }

    /** Sets the type of the threads, and the defaults that depend on it. */
    public void setVirtualThreads(boolean virtual) {
      if (virtual != virtualThreads) {
        virtualThreads = virtual;
        autoSize = sizesByDefault ? !virtual && maxByDefault : autoSize;
        max = !maxByDefault ? max : virtual ? defaultVirtualMax() : DEFAULT_MAX;
        if (capacityByDefault) {
          // When the pool is full, each of its tasks can still submit one more.
          queueCapacity =
              virtual ? Math.max(defaultVirtualMax(), DEFAULT_CAPACITY) : DEFAULT_CAPACITY;
        }
      }
    }

    private static int defaultVirtualMax() {
      long fit = Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_VIRTUAL_THREAD;
      return (int) Math.max(Math.min(fit, DEFAULT_VIRTUAL_MAX), DEFAULT_MAX);
    }

    public void setLane(String name, LaneConfig limits) {
      Map<String, LaneConfig> changed = new LinkedHashMap<>(lanes);
      changed.put(name, limits);
      lanes = Collections.unmodifiableMap(changed);
    }

    /** Returns the config, or throws an {@link IllegalArgumentException} that names a bad value. */
    public PoolConfig build() {
      ConfigRules.Violation bad = ConfigRules.violationOf(this);
      if (bad != null) {
        throw new IllegalArgumentException(
            bad.setting() + " cannot be " + bad.value() + ", since " + bad.reason());
      }
      Channel.checkCapacity(queueCapacity);
      return new PoolConfig(copy());
    }

    private Builder copy() {
      try {
        return (Builder) clone();
      } catch (CloneNotSupportedException impossible) {
        throw new AssertionError(impossible);
      }
    }
  }

  private PoolConfig(Builder values) {
    this.values = values;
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
    maxQueueDelayNanos = values.maxQueueDelayNanos;
    lanes = values.lanes;
    daemon = values.daemon;
    hasOwnFactory = values.hasOwnFactory;
    virtualThreads = values.virtualThreads;
    otherSettings = values.otherSettings;
    autoLimit = values.autoLimit;
    generation = values.generation;
    limit = autoLimit == 0 ? max : Math.min(Math.max(autoLimit, core), max);
    eagerLimit = growth == Growth.THREADS_FIRST || virtualThreads ? limit : core;
  }

  public Builder toBuilder() {
    return values.copy();
  }

  /** Returns a changed copy, or throws if that is not valid. */
  public PoolConfig with(Consumer<Builder> change) {
    Builder next = toBuilder();
    change.accept(next);
    return next.build();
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
