package dev.millrace.monitor.internal.console;

import static java.util.Comparator.comparing;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.ManagedPool;
import dev.millrace.monitor.internal.alarm.Health;
import dev.millrace.monitor.internal.alarm.PoolSnapshot;
import dev.millrace.monitor.internal.sampling.MonitoredPool;
import dev.millrace.monitor.internal.sampling.Sampler;
import dev.millrace.monitor.internal.support.Describer;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.LaneKeys;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.stats.RunningTask;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Builds the JSON documents for the console's page. Lists of events come oldest first. */
final class Views {
  static final int MAX_RUNNING = 100;

  private static final int MAX_FRAMES = 100;

  private record Row(MonitoredPool monitored, MonitoredPool.Status status) {}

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
    matches.stream().limit(limit).forEach(row -> pools.add(summary(row.monitored(), row.status())));
    return view;
  }

  /** Returns all about one pool, with the readings that were taken after the given time. */
  ObjectNode pool(MonitoredPool monitored, ManagedPool pool, long afterEpochMillis) {
    return page()
        .put("historyMillis", sampler.historySpan.toMillis())
        .putPOJO("pool", summary(monitored, monitored.status(pool)))
        .putPOJO("history", monitored.history.after(afterEpochMillis))
        .putPOJO("advice", pool.sizingAdvice())
        .putPOJO("running", running(pool, false))
        .putPOJO("failures", monitored.failures.oldestFirst())
        .putPOJO("alarms", monitored.alarms.noticesOldestFirst())
        .putPOJO("settings", settings(pool));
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
        .put("instance", sampler.instance)
        .put("writable", writable)
        .put("jvmStarted", jvmStarted);
  }

  private static ObjectNode summary(MonitoredPool monitored, MonitoredPool.Status status) {
    PoolSnapshot snapshot = status.snapshot();
    return Json.object()
        .put("id", monitored.id)
        .put("name", monitored.name)
        .put("scheduler", snapshot.scheduler())
        .put("shutDown", snapshot.shutDown())
        .put("reachableThreads", snapshot.reachableThreads())
        .put("oldestQueuedMillis", snapshot.oldestQueued().toMillis())
        .putPOJO("stats", snapshot.stats())
        .putPOJO("reading", status.reading())
        .putPOJO("health", status.health())
        .putPOJO("reasons", status.reasons());
  }

  /** Returns the pool's settings, and those of each lane that has a limit or is in use. */
  private static ArrayNode settings(ManagedPool pool) {
    PoolSettings settings = pool.settings();
    Map<String, String> values = settings.asMap();
    List<Setting<?>> shown = new ArrayList<>(Setting.all());
    shown.retainAll(settings.keys());
    Set<String> lanes = new TreeSet<>(settings.lanes());
    pool.lanes().forEach(used -> lanes.add(used.lane()));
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
