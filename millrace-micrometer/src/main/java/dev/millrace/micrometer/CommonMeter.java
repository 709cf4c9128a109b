package dev.millrace.micrometer;

import static io.micrometer.core.instrument.binder.BaseUnits.TASKS;
import static io.micrometer.core.instrument.binder.BaseUnits.THREADS;
import static java.lang.Double.NaN;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ManagedPool;
import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.micrometer.internal.PoolCounter;
import dev.millrace.micrometer.internal.PoolGroup;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.stats.WatchedStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import java.util.EnumSet;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** A meter that each of Millrace's own pools has, and each watched pool that gives the figure. */
enum CommonMeter {
  COMPLETED("executor.completed", TASKS, "Tasks that ended on a worker"),
  ACTIVE("executor.active", THREADS, "Threads with a task"),
  QUEUED("executor.queued", TASKS, "Tasks in the queue"),
  QUEUE_REMAINING("executor.queue.remaining", TASKS, "Room in the queue"),
  SIZE("executor.pool.size", THREADS, "Threads alive"),
  CORE("executor.pool.core", THREADS, "The core size"),
  MAX("executor.pool.max", THREADS, "The maximum size"),
  LIMIT("millrace.sizing.limit", THREADS, "How many threads the pool may have now"),
  QUEUED_AGE("millrace.queued.age", null, "The age of the oldest queued task"),
  OVERRIDES("millrace.settings.overrides", null, "Settings whose value was given by hand");

  final String meterName;
  final String description;
  private final @Nullable String unit;

  CommonMeter(String meterName, @Nullable String unit, String description) {
    this.meterName = meterName;
    this.unit = unit;
    this.description = description;
  }

  /** Returns those that a pool has. It may call the getters of a watched pool. */
  static Set<CommonMeter> of(RegisteredPool pool) {
    if (!(pool instanceof WatchedPool watched)) {
      return EnumSet.allOf(CommonMeter.class);
    }
    WatchedStats stats = watched.stats();
    Set<CommonMeter> given = EnumSet.range(COMPLETED, LIMIT);
    given.removeIf(meter -> Double.isNaN(meter.readWatched(watched, stats)));
    if (given.isEmpty()) { // It was too slow just now. Every type of pool has these.
      given.addAll(EnumSet.of(ACTIVE, QUEUED, SIZE, LIMIT));
    }
    if (stats.type() == WatchedStats.Type.SCHEDULER) {
      given.add(QUEUED_AGE);
    }
    given.add(OVERRIDES);
    return given;
  }

  Meter register(MeterRegistry registry, Tags tags, PoolGroup pools) {
    return switch (this) {
      case COMPLETED ->
          FunctionCounter.builder(meterName, pools, group -> group.count(PoolCounter.COMPLETED))
              .baseUnit(unit)
              .tags(tags)
              .description(description)
              .register(registry);
      case QUEUED_AGE ->
          TimeGauge.builder(meterName, pools, NANOSECONDS, group -> group.max(this::read))
              .tags(tags)
              .description(description)
              .register(registry);
      default ->
          Gauge.builder(meterName, pools, group -> group.sum(this::read))
              .baseUnit(unit)
              .tags(tags)
              .description(description)
              .register(registry);
    };
  }

  /** Returns NaN if the pool does not give this figure. */
  private double read(RegisteredPool pool) {
    return pool instanceof WatchedPool watched
        ? readWatched(watched, watched.stats())
        : readOwn((ManagedPool) pool);
  }

  private double readWatched(WatchedPool pool, WatchedStats stats) {
    return switch (this) {
      case COMPLETED ->
          stats.completed().isPresent() ? (double) stats.completed().getAsLong() : NaN;
      case ACTIVE -> orNaN(stats.activeThreads());
      case QUEUED -> orNaN(stats.queued());
      case QUEUE_REMAINING -> Math.max(orNaN(stats.queueCapacity()) - orNaN(stats.queued()), 0);
      case SIZE -> orNaN(stats.threads());
      case CORE -> orNaN(stats.coreThreads());
      case MAX -> orNaN(stats.maxThreads());
      case LIMIT -> orNaN(stats.threadLimit());
      case QUEUED_AGE -> stats.overdue().map(late -> (double) late.toNanos()).orElse(NaN);
      case OVERRIDES -> overridesOf(pool);
    };
  }

  private double readOwn(ManagedPool pool) {
    ThreadPoolExecutor jdk = (ThreadPoolExecutor) pool;
    return switch (this) {
      case COMPLETED -> (double) jdk.getCompletedTaskCount();
      case ACTIVE -> jdk.getActiveCount();
      case QUEUED -> jdk.getQueue().size();
      case QUEUE_REMAINING -> jdk.getQueue().remainingCapacity();
      case SIZE -> jdk.getPoolSize();
      case CORE -> jdk.getCorePoolSize();
      case MAX -> jdk.getMaximumPoolSize();
      case LIMIT -> pool.sizingAdvice().limit();
      case QUEUED_AGE -> (double) pool.oldestQueuedAge().toNanos();
      case OVERRIDES -> overridesOf(pool);
    };
  }

  private static double overridesOf(RegisteredPool pool) {
    return (double)
        pool.origins().values().stream()
            .filter(origin -> origin.kind() == SettingOrigin.Kind.BY_HAND)
            .count();
  }

  private static double orNaN(OptionalInt figure) {
    return figure.isPresent() ? figure.getAsInt() : NaN;
  }
}
