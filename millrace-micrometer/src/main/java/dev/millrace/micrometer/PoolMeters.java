package dev.millrace.micrometer;

import static io.micrometer.core.instrument.binder.BaseUnits.TASKS;
import static io.micrometer.core.instrument.binder.BaseUnits.THREADS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ManagedPool;
import dev.millrace.stats.RunningTask;
import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Defines the meters of a group of pools. */
final class PoolMeters {
  final Timing waits;
  final Timing runs;
  final BreakdownMeters breakdowns;

  private final MeterSet meters;
  private final Tags tags;
  private final Set<String> taken;
  private final PoolGroup pools;

  /** Where one kind of sample goes. There is no timer if other code has registered its name. */
  record Timing(@Nullable WeightedTimer timer, Histogram histogram) {
    void record(long nanos, int weight) {
      histogram.record(nanos, weight);
      if (timer != null) {
        timer.record(nanos, weight);
      }
    }
  }

  private PoolMeters(MeterSet meters, Clock clock, Tags tags, Set<String> taken, PoolGroup pools) {
    this.meters = meters;
    this.tags = tags;
    this.taken = taken;
    this.pools = pools;
    addStandardMeters();
    addOwnMeters();
    waits = timing("executor.idle", "millrace.wait.histogram", "waited for a thread");
    runs = timing("executor", "millrace.run.histogram", "ran");
    breakdowns = BreakdownMeters.register(meters, clock, tags, pools);
  }

  /** Registers all of the meters, or none if the registry throws. */
  static PoolMeters register(
      MeterRegistry registry, Tags tags, Set<String> taken, PoolGroup pools) {
    MeterSet meters = new MeterSet(registry);
    try {
      return new PoolMeters(meters, registry.config().clock(), tags, taken, pools);
    } catch (RuntimeException refused) {
      meters.removeAll();
      throw refused;
    }
  }

  void remove() {
    meters.removeAll();
  }

  private void addStandardMeters() {
    counter(
        "executor.completed", TASKS, tags, "Tasks that ended on a worker", PoolCounter.COMPLETED);
    gauge("executor.active", THREADS, "Threads with a task", p -> jdk(p).getActiveCount());
    gauge("executor.queued", TASKS, "Tasks in the queue", p -> jdk(p).getQueue().size());
    gauge(
        "executor.queue.remaining",
        TASKS,
        "Room in the queue",
        p -> jdk(p).getQueue().remainingCapacity());
    gauge("executor.pool.size", THREADS, "Threads alive", p -> jdk(p).getPoolSize());
    gauge("executor.pool.core", THREADS, "The core size", p -> jdk(p).getCorePoolSize());
    gauge("executor.pool.max", THREADS, "The maximum size", p -> jdk(p).getMaximumPoolSize());
  }

  private void addOwnMeters() {
    for (PoolCounter outcome : PoolCounter.outcomes()) {
      Tags all = tags.and("outcome", outcome.tagValue());
      counter("millrace.tasks", null, all, "Tasks, by how they ended", outcome);
    }
    for (PoolCounter kind : PoolCounter.overdue()) {
      Tags all = tags.and("kind", kind.tagValue());
      counter("millrace.overdue", TASKS, all, "Tasks that missed a deadline", kind);
    }
    age("millrace.queued.age", "The age of the oldest queued task", ManagedPool::oldestQueuedAge);
    age("millrace.running.age", "The age of the oldest running task", PoolMeters::runningAge);
    gauge(
        "millrace.sizing.limit",
        THREADS,
        "How many threads the pool may have now",
        p -> p.sizingAdvice().limit());
    gauge(
        "millrace.sizing.recommended",
        THREADS,
        "How many threads the pool should have",
        p -> p.sizingAdvice().recommendedThreads());
  }

  private Timing timing(String timerName, String histogramName, String verb) {
    Histogram histogram = new Histogram();
    String description = "Tasks that " + verb + " for at most le seconds";
    for (int i = 0; i < Histogram.LABELS.size(); i++) {
      int bucket = i;
      meters.add(
          description,
          FunctionCounter.builder(histogramName, histogram, h -> h.countUpTo(bucket))
                  .tags(tags.and("le", Histogram.LABELS.get(bucket)))
                  .description(description)
              ::register);
    }
    return new Timing(
        WeightedTimer.register(meters, timerName, tags, "How long tasks " + verb).orElse(null),
        histogram);
  }

  private void counter(
      String name, @Nullable String unit, Tags all, String description, PoolCounter counter) {
    FunctionCounter.Builder<PoolGroup> builder =
        FunctionCounter.builder(name, pools, group -> group.count(counter));
    if (!taken.contains(name)) {
      meters.add(description, builder.baseUnit(unit).tags(all).description(description)::register);
    }
  }

  private void gauge(
      String name, String unit, String description, ToDoubleFunction<ManagedPool> figure) {
    Gauge.Builder<PoolGroup> gauge = Gauge.builder(name, pools, group -> group.sum(figure));
    if (!taken.contains(name)) {
      meters.add(description, gauge.baseUnit(unit).tags(tags).description(description)::register);
    }
  }

  private void age(String name, String description, Function<ManagedPool, Duration> age) {
    TimeGauge.Builder<PoolGroup> gauge =
        TimeGauge.builder(name, pools, NANOSECONDS, g -> g.max(p -> age.apply(p).toNanos()));
    meters.add(description, gauge.tags(tags).description(description)::register);
  }

  private static Duration runningAge(ManagedPool pool) {
    List<RunningTask> oldestFirst = pool.runningTasks(false);
    return oldestFirst.isEmpty() ? Duration.ZERO : oldestFirst.get(0).age();
  }

  private static ThreadPoolExecutor jdk(ManagedPool pool) {
    return (ThreadPoolExecutor) pool;
  }
}
