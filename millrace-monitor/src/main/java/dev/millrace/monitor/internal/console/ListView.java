package dev.millrace.monitor.internal.console;

import static java.util.Comparator.comparing;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.monitor.internal.alarm.Health;
import dev.millrace.monitor.internal.sampling.MonitoredPool;
import dev.millrace.monitor.internal.sampling.Sampler;
import dev.millrace.monitor.internal.sampling.StoredReading;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds the JSON of the list: the pools in trouble, then those at work, then the idle ones. */
final class ListView {
  /** Long enough that a pool with a task now and then does not jump about in the list. */
  private static final long IDLE_AFTER_MILLIS = 60_000;

  private static final Comparator<Row> ORDER =
      comparing(Row::idle)
          .thenComparing(row -> row.pool().health())
          .thenComparing(row -> row.pool().name(), String.CASE_INSENSITIVE_ORDER)
          .thenComparingLong(row -> row.pool().id());

  private record Row(PoolSummary pool, boolean idle) {}

  private ListView() {}

  /**
   * Returns the pools whose names contain the text.
   *
   * @param fold whether the first idle pool of a name stands for all idle pools of that name
   */
  static ObjectNode of(Sampler sampler, String name, long limit, boolean fold) {
    List<Row> all = new ArrayList<>();
    sampler.forEachPool(
        (monitored, pool) -> {
          PoolSummary summary = PoolSummary.of(monitored, pool);
          all.add(new Row(summary, isIdle(monitored, summary)));
        });
    all.sort(ORDER);

    String wanted = name.toLowerCase(Locale.ROOT);
    Map<String, Integer> idleByName = new HashMap<>();
    List<Row> rows = new ArrayList<>();
    int matching = 0;
    for (Row row : all) {
      if (row.pool().name().toLowerCase(Locale.ROOT).contains(wanted)) {
        matching++;
        if (!fold || !row.idle() || idleByName.merge(row.pool().name(), 1, Integer::sum) == 1) {
          rows.add(row);
        }
      }
    }

    ObjectNode view = Json.object().put("total", all.size()).put("matching", matching);
    ObjectNode counts = view.putObject("counts");
    for (Health health : Health.values()) {
      counts.put(Text.key(health), all.stream().filter(r -> r.pool().health() == health).count());
    }
    ArrayNode pools = view.putArray("pools");
    for (Row row : rows.stream().limit(limit).toList()) {
      ObjectNode entry = Json.MAPPER.valueToTree(row.pool());
      int standsFor = row.idle() ? idleByName.getOrDefault(row.pool().name(), 1) : 1;
      pools.add(entry.put("standsFor", standsFor));
    }
    return view;
  }

  private static boolean isIdle(MonitoredPool monitored, PoolSummary pool) {
    StoredReading last = pool.reading();
    if (!pool.reasons().isEmpty()) {
      return false;
    }
    return last == null
        || monitored.history.after(last.epochMillis() - IDLE_AFTER_MILLIS).stream()
            .noneMatch(
                reading ->
                    isPositive(reading.activeThreads())
                        || isPositive(reading.completedPerSecond())
                        || (isPositive(reading.queued()) && !pool.scheduler()));
  }

  private static boolean isPositive(@Nullable Number figure) {
    return figure != null && figure.doubleValue() > 0;
  }
}
