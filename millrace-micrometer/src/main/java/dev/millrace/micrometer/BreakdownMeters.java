package dev.millrace.micrometer;

import static io.micrometer.core.instrument.binder.BaseUnits.TASKS;
import static io.micrometer.core.instrument.binder.BaseUnits.THREADS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.ManagedPool;
import dev.millrace.micrometer.internal.Breakdown;
import dev.millrace.micrometer.internal.Figure;
import dev.millrace.micrometer.internal.PoolGroup;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Defines the meters of the lanes and kinds of a group of pools.
 *
 * <p>It has no thread. Reading any of these meters reads the pools, unless that was done in the
 * last second, and registers or removes meters to match. So a scrape scans each queue once, and a
 * new lane or kind is in the next scrape.
 */
final class BreakdownMeters {
  static final int MAX_LANES = 32;
  static final int MAX_KINDS = 10;

  private static final long MAX_AGE_NANOS = SECONDS.toNanos(1);

  private final MeterSet meters;
  private final Clock clock;
  private final Tags poolTags;
  private final PoolGroup pools;
  private final Table lanes = new Table("lane", MAX_LANES, BreakdownMeters::defineLane);
  private final Table kinds = new Table("kind", MAX_KINDS, BreakdownMeters::defineKind);

  /**
   * Set by the one thread that refreshes. Other readers do not wait for it, since a registry may
   * read a meter while it holds the lock that registering needs.
   */
  private final AtomicBoolean refreshing = new AtomicBoolean();

  /** Written while {@link #refreshing}. */
  private volatile long refreshedAt;

  /** One pool's figures, by name. A lane is a kind too, but is published only as a lane. */
  private record Reading(
      Map<String, Map<Figure, Double>> lanes, Map<String, Map<Figure, Double>> kinds) {
    static Reading of(ManagedPool pool) {
      Reading reading = new Reading(new HashMap<>(), new HashMap<>());
      Map<String, KindStats> kindsOfLanes = new HashMap<>();
      for (KindStats kind : pool.kinds()) {
        if (kind.isLane()) {
          kindsOfLanes.put(kind.name(), kind);
        } else {
          reading.kinds.put(kind.name(), Figure.of(kind));
        }
      }
      for (LaneStats lane : pool.lanes()) {
        reading.lanes.put(lane.lane(), Figure.of(lane, kindsOfLanes.get(lane.lane())));
      }
      return reading;
    }
  }

  private BreakdownMeters(MeterSet meters, Clock clock, Tags poolTags, PoolGroup pools) {
    this.meters = meters;
    this.clock = clock;
    this.poolTags = poolTags;
    this.pools = pools;
    refreshedAt = clock.monotonicTime() - MAX_AGE_NANOS;
  }

  /** Registers the two gauges from whose readings all other meters follow. */
  static BreakdownMeters register(MeterSet meters, Clock clock, Tags poolTags, PoolGroup pools) {
    BreakdownMeters all = new BreakdownMeters(meters, clock, poolTags, pools);
    all.lanes.registerCount("millrace.lanes", "Lanes that have been used");
    all.kinds.registerCount("millrace.kinds", "Kinds of task outside the lanes");
    return all;
  }

  private static void defineLane(Row lane) {
    defineShared(lane);
    lane.gauge("keys", null, "Keys that have a task running or queued", Figure.KEYS);
    for (Figure outcome : Figure.outcomes()) {
      Tags tag = Tags.of("outcome", outcome.tagValue());
      lane.counter("tasks", null, tag, "Tasks, by how they ended", outcome);
    }
  }

  private static void defineKind(Row kind) {
    defineShared(kind);
    kind.counter("failed", TASKS, Tags.empty(), "Tasks that failed on a worker", Figure.FAILED);
  }

  private static void defineShared(Row row) {
    row.gauge("active", THREADS, "Threads with a task", Figure.RUNNING);
    row.gauge("queued", TASKS, "Tasks in the queue", Figure.QUEUED);
    row.gauge("held.back", null, "Pools that are holding it back", Figure.HELD_BACK);
    row.timer("wait", "How long tasks waited", Figure.WAITS, Figure.WAIT_SECONDS);
    row.timer("run", "How long tasks ran", Figure.RUNS, Figure.RUN_SECONDS);
  }

  void addPool(long poolId) {
    lanes.figures.addPool(poolId);
    kinds.figures.addPool(poolId);
  }

  void removePool(long poolId) {
    lanes.figures.removePool(poolId);
    kinds.figures.removePool(poolId);
  }

  /** Adds the last counts of a pool that is about to be removed, if the meters will outlive it. */
  void countLastTasks(long poolId) {
    ManagedPool pool = pools.oneOfSeveral(poolId);
    if (pool != null) {
      Reading reading = Reading.of(pool);
      lanes.figures.addCounts(poolId, reading.lanes());
      kinds.figures.addCounts(poolId, reading.kinds());
    }
  }

  private void refreshIfStale() {
    if (!refreshing.compareAndSet(false, true)) {
      return;
    }
    try {
      long age = clock.monotonicTime() - refreshedAt;
      if (age >= MAX_AGE_NANOS) {
        refresh(age / 1e9);
      }
    } finally {
      refreshing.set(false);
    }
  }

  private void refresh(double elapsedSeconds) {
    try {
      Map<Long, Map<String, Map<Figure, Double>>> ofLanes = new HashMap<>();
      Map<Long, Map<String, Map<Figure, Double>>> ofKinds = new HashMap<>();
      for (ManagedPool pool : pools.own().toList()) {
        Reading reading = Reading.of(pool);
        ofLanes.put(pool.id(), reading.lanes());
        ofKinds.put(pool.id(), reading.kinds());
      }
      lanes.figures.update(ofLanes, elapsedSeconds);
      kinds.figures.update(ofKinds, elapsedSeconds);
      lanes.matchMeters();
      kinds.matchMeters();
    } finally {
      // At the end, so that a scan that is slow, or that throws, is not repeated for each meter.
      refreshedAt = clock.monotonicTime();
    }
  }

  /** The lanes, or the kinds. */
  private final class Table {
    final String tagKey;
    final Breakdown figures;
    private final Consumer<Row> definition;

    /** Used only while {@link #refreshing}. It keeps the rows alive: meters hold them weakly. */
    private final Map<String, Row> rows = new HashMap<>();

    Table(String tagKey, int maxNames, Consumer<Row> definition) {
      this.tagKey = tagKey;
      this.figures = new Breakdown(maxNames);
      this.definition = definition;
    }

    void registerCount(String name, String description) {
      Gauge.Builder<Table> gauge = Gauge.builder(name, this, Table::nameCount);
      meters.add(description, gauge.tags(poolTags).description(description)::register);
    }

    private double nameCount() {
      refreshIfStale();
      return figures.nameCount();
    }

    void matchMeters() {
      Set<String> names = figures.rowNames();
      for (Row row : List.copyOf(rows.values())) {
        if (!names.contains(row.name)) {
          rows.remove(row.name);
          row.registered.forEach(meters::remove);
        }
      }
      for (String name : names) {
        if (!rows.containsKey(name)) {
          Row row = new Row(this, name);
          rows.put(name, row);
          definition.accept(row);
        }
      }
    }
  }

  /** The meters of one lane or kind. */
  private final class Row {
    final String name;
    final List<Meter> registered = new ArrayList<>();

    private final Breakdown figures;
    private final String prefix;
    private final Tags tags;

    Row(Table table, String name) {
      this.name = name;
      figures = table.figures;
      prefix = "millrace." + table.tagKey + ".";
      tags = poolTags.and(table.tagKey, name);
    }

    void gauge(String suffix, @Nullable String unit, String description, Figure figure) {
      Gauge.Builder<Row> gauge = Gauge.builder(prefix + suffix, this, row -> row.read(figure));
      add(description, gauge.baseUnit(unit).tags(tags).description(description)::register);
    }

    void counter(
        String suffix, @Nullable String unit, Tags more, String description, Figure figure) {
      FunctionCounter.Builder<Row> counter =
          FunctionCounter.builder(prefix + suffix, this, row -> row.read(figure));
      add(
          description,
          counter.baseUnit(unit).tags(tags.and(more)).description(description)::register);
    }

    void timer(String suffix, String description, Figure count, Figure seconds) {
      FunctionTimer.Builder<Row> timer =
          FunctionTimer.builder(
              prefix + suffix,
              this,
              row -> (long) row.read(count),
              row -> row.read(seconds),
              SECONDS);
      add(description, timer.tags(tags).description(description)::register);
    }

    private void add(String description, Function<MeterRegistry, Meter> register) {
      meters.add(description, register).ifPresent(registered::add);
    }

    private double read(Figure figure) {
      refreshIfStale();
      return figures.get(name, figure);
    }
  }
}
