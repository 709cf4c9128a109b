package dev.millrace.micrometer;

import static io.micrometer.core.instrument.binder.BaseUnits.TASKS;
import static io.micrometer.core.instrument.binder.BaseUnits.THREADS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ManagedPool;
import dev.millrace.micrometer.internal.Histogram;
import dev.millrace.micrometer.internal.PoolCounter;
import dev.millrace.micrometer.internal.PoolGroup;
import dev.millrace.stats.RunningTask;
import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Defines the meters that only Millrace's own pools have, for those of one group. */
final class PoolMeters {
  final Timing waits;
  final Timing runs;
  final BreakdownMeters breakdowns;

  private final MeterSet meters;
  private final Tags tags;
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

  private PoolMeters(MeterSet meters, Clock clock, Tags tags, PoolGroup pools) {
    this.meters = meters;
    this.tags = tags;
    this.pools = pools;
    addOwnMeters();
    waits = timing("executor.idle", "millrace.waited", "waited for a thread");
    runs = timing("executor", "millrace.ran", "ran");
    breakdowns = BreakdownMeters.register(meters, clock, tags, pools);
  }

  /** Registers all of the meters, or none if the registry throws. */
  static PoolMeters register(MeterRegistry registry, Tags tags, PoolGroup pools) {
    MeterSet meters = new MeterSet(registry);
    try {
      return new PoolMeters(meters, registry.config().clock(), tags, pools);
    } catch (RuntimeException refused) {
      meters.removeAll();
      throw refused;
    }
  }

  void remove() {
    meters.removeAll();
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
    addRunningAge();
    addRecommendedThreads();
  }

  /** The bound's tag is not {@code le}, which Prometheus reserves for its own histogram type. */
  private Timing timing(String timerName, String histogramName, String verb) {
    Histogram histogram = new Histogram();
    String description = "Tasks that " + verb + " for at most the seconds in the tag within";
    for (int i = 0; i < Histogram.LABELS.size(); i++) {
      int bucket = i;
      meters.add(
          description,
          FunctionCounter.builder(histogramName, histogram, h -> h.countUpTo(bucket))
                  .baseUnit(TASKS)
                  .tags(tags.and("within", Histogram.LABELS.get(bucket)))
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
    meters.add(description, builder.baseUnit(unit).tags(all).description(description)::register);
  }

  private void addRecommendedThreads() {
    String description = "How many threads the pool should have";
    Gauge.Builder<PoolGroup> gauge =
        Gauge.builder(
            "millrace.sizing.recommended",
            pools,
            group ->
                group.own().mapToDouble(pool -> pool.sizingAdvice().recommendedThreads()).sum());
    meters.add(description, gauge.baseUnit(THREADS).tags(tags).description(description)::register);
  }

  private void addRunningAge() {
    String description = "The age of the oldest running task";
    TimeGauge.Builder<PoolGroup> gauge =
        TimeGauge.builder(
            "millrace.running.age",
            pools,
            NANOSECONDS,
            group -> group.own().mapToDouble(PoolMeters::runningNanos).max().orElse(0));
    meters.add(description, gauge.tags(tags).description(description)::register);
  }

  private static double runningNanos(ManagedPool pool) {
    List<RunningTask> oldestFirst = pool.runningTasks(false);
    return oldestFirst.isEmpty() ? 0 : (double) oldestFirst.get(0).age().toNanos();
  }
}
