package dev.millrace.monitor.internal.console;

import static java.util.Comparator.comparing;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.ManagedPool;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.alarm.Health;
import dev.millrace.monitor.internal.inspection.PoolSnapshot;
import dev.millrace.monitor.internal.sampling.MonitoredPool;
import dev.millrace.monitor.internal.sampling.Sampler;
import dev.millrace.monitor.internal.sampling.StoredReading;
import dev.millrace.monitor.internal.support.Describer;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.LaneKeys;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.WatchedStats;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Builds the JSON documents for the console's page. Lists of events come oldest first. */
final class Views {
  static final int MAX_RUNNING = 100;

  private static final int MAX_FRAMES = 100;

  private record Row(MonitoredPool monitored, MonitoredPool.Status status) {}

  /** A figure that the pool does not give is null, and so is not in the JSON. */
  record Summary(
      long id,
      String name,
      boolean watched,
      boolean scheduler,
      @Nullable Boolean shutDown,
      @Nullable Integer reachableThreads,
      @Nullable Long oldestQueuedMillis,
      Object stats,
      @Nullable StoredReading reading,
      Health health,
      List<Health.Reason> reasons,
      List<AlarmKind> unmeasured) {}

  private final Sampler sampler;
  private final boolean writable;

  /** Lets the page detect a restart, after which a pool's id may be another pool's. */
  private final long jvmStarted = ManagementFactory.getRuntimeMXBean().getStartTime();

  Views(Sampler sampler, boolean writable) {
    this.sampler = sampler;
    this.writable = writable;
  }

  /** Returns the pools whose names contain the text, worst first. */
  ObjectNode pools(String name, long limit) {
    List<Row> rows = new ArrayList<>();
    sampler.forEachPool((monitored, pool) -> rows.add(new Row(monitored, monitored.status(pool))));
    String wanted = name.toLowerCase(Locale.ROOT);
    List<Row> matches =
        rows.stream()
            .filter(row -> row.monitored().name.toLowerCase(Locale.ROOT).contains(wanted))
            .sorted(
                comparing((Row row) -> row.status().health())
                    .thenComparing(row -> row.monitored().name, String.CASE_INSENSITIVE_ORDER)
                    .thenComparingLong(row -> row.monitored().id))
            .toList();

    ObjectNode view = page().put("total", rows.size()).put("matching", matches.size());
    ObjectNode counts = view.putObject("counts");
    for (Health health : Health.values()) {
      counts.put(
          Text.key(health), rows.stream().filter(r -> r.status().health() == health).count());
    }
    ArrayNode pools = view.putArray("pools");
    matches.stream()
        .limit(limit)
        .forEach(row -> pools.addPOJO(summary(row.monitored(), row.status())));
    return view;
  }

  /** Returns all about one pool, with the readings that were taken after the given time. */
  ObjectNode pool(MonitoredPool monitored, RegisteredPool pool, long afterEpochMillis) {
    MonitoredPool.Status status = monitored.status(pool);
    ObjectNode view =
        page()
            .put("historyMillis", sampler.historySpan.toMillis())
            .putPOJO("pool", summary(monitored, status))
            .putPOJO("history", monitored.history.after(afterEpochMillis))
            .putPOJO("alarms", monitored.alarms.noticesOldestFirst())
            .putPOJO("settings", settings(pool, status.snapshot().unmeasured()));
    if (pool instanceof ManagedPool own) {
      view.putPOJO("advice", own.sizingAdvice())
          .putPOJO("running", running(own, false))
          .putPOJO("failures", monitored.failures.oldestFirst());
    }
    return view;
  }

  /** Returns the tasks that have been running longest. */
  ObjectNode running(ManagedPool pool, boolean withStacks) {
    List<RunningTask> running = pool.runningTasks(withStacks);
    // A pool of virtual threads lists only its oldest tasks.
    int unlisted = running.size() > MAX_RUNNING ? pool.stats().activeThreads() - running.size() : 0;
    ObjectNode view = Json.object().put("total", running.size() + Math.max(unlisted, 0));
    ArrayNode tasks = view.putArray("tasks");
    long start = System.nanoTime();
    for (RunningTask task : running.subList(0, Math.min(running.size(), MAX_RUNNING))) {
      boolean hasTime = System.nanoTime() - start < Describer.TIMEOUT.toNanos();
      ArrayNode stack =
          tasks
              .addObject()
              .put(
                  "task",
                  hasTime ? sampler.describer.name(task.task()) : Describer.typeOf(task.task()))
              .put("thread", Text.line(task.thread()))
              .put("ageMillis", task.age().toMillis())
              .putArray("stack");
      task.stack().stream().limit(MAX_FRAMES).forEach(frame -> stack.add(Text.frame(frame)));
      if (task.stack().size() > MAX_FRAMES) {
        stack.add("... " + (task.stack().size() - MAX_FRAMES) + " more");
      }
    }
    return view;
  }

  private ObjectNode page() {
    return Json.object()
        .put("instance", sampler.instance())
        .put("writable", writable)
        .put("jvmStarted", jvmStarted)
        .putPOJO("refusals", sampler.sources.active());
  }

  private static Summary summary(MonitoredPool monitored, MonitoredPool.Status status) {
    PoolSnapshot snapshot = status.snapshot();
    Duration oldestQueued = snapshot.oldestQueued();
    return new Summary(
        monitored.id,
        monitored.name,
        snapshot.stats() instanceof WatchedStats,
        snapshot.scheduler(),
        snapshot.shutDown(),
        snapshot.reachableThreads(),
        oldestQueued == null ? null : oldestQueued.toMillis(),
        snapshot.stats() instanceof WatchedStats watched ? figures(watched) : snapshot.stats(),
        status.reading(),
        status.health(),
        status.reasons(),
        snapshot.unmeasured());
  }

  /** Returns the figures that are present, under the names that {@code PoolStats} has for them. */
  private static ObjectNode figures(WatchedStats stats) {
    ObjectNode view = Json.object().put("pool", stats.pool()).putPOJO("type", stats.type());
    stats.threads().ifPresent(figure -> view.put("threads", figure));
    stats.activeThreads().ifPresent(figure -> view.put("activeThreads", figure));
    stats.largestThreads().ifPresent(figure -> view.put("largestThreads", figure));
    stats.coreThreads().ifPresent(figure -> view.put("coreThreads", figure));
    stats.maxThreads().ifPresent(figure -> view.put("maxThreads", figure));
    stats.queued().ifPresent(figure -> view.put("queued", figure));
    stats.queueCapacity().ifPresent(figure -> view.put("queueCapacity", figure));
    stats.completed().ifPresent(figure -> view.put("completed", figure));
    return view;
  }

  /**
   * Returns the pool's settings, without those of alarms that cannot be raised, and with those of
   * each lane that has a limit or is in use.
   */
  private static ArrayNode settings(RegisteredPool pool, List<AlarmKind> unmeasured) {
    PoolSettings settings = pool.settings();
    Map<String, String> values = settings.asMap();
    List<Setting<?>> shown = new ArrayList<>(Setting.all());
    shown.retainAll(settings.keys());
    for (AlarmKind kind : unmeasured) {
      shown.removeIf(setting -> setting.key().startsWith("alarms." + kind.key() + "."));
    }
    Set<String> lanes = new TreeSet<>(settings.lanes());
    if (pool instanceof ManagedPool own) {
      own.lanes().forEach(used -> lanes.add(used.lane()));
    }
    lanes.forEach(lane -> shown.addAll(LaneKeys.of(lane).all()));

    ArrayNode view = Json.MAPPER.createArrayNode();
    for (Setting<?> setting : shown) {
      view.addObject()
          .put("key", setting.key())
          .put("value", values.getOrDefault(setting.key(), setting.defaultText()))
          .put("live", setting.isLive())
          .put("description", setting.description());
    }
    return view;
  }
}
