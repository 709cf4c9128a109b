package dev.millrace.monitor.internal.console;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.monitor.internal.alarm.Health;
import dev.millrace.monitor.internal.inspection.KindTable;
import dev.millrace.monitor.internal.inspection.KindTable.Row;
import dev.millrace.monitor.internal.inspection.PoolSnapshot;
import dev.millrace.monitor.internal.sampling.MonitoredPool;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.stats.KindStats;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Builds the JSON of a pool's kinds and lanes: the culprits, then those that take most of it. */
final class KindsView {
  private KindsView() {}

  static ObjectNode of(KindTable table, MonitoredPool.Status status) {
    PoolSnapshot pool = status.snapshot();
    int running = total(table.rows(), KindStats::running, pool.activeThreads());
    int queued = total(table.rows(), KindStats::queued, pool.queued());
    Set<String> culprits =
        status.reasons().stream()
            .map(Health.Reason::culprit)
            .filter(Objects::nonNull)
            .collect(toSet());

    // Which of a calm pool's short tasks has a thread is chance, and would shuffle the rows.
    boolean tasksWait = queued > 0 && !pool.scheduler();
    Comparator<Row> byShare =
        comparingDouble(
            row ->
                -(Math.max(meanThreads(row), heldThreads(row, tasksWait)) / Math.max(running, 1)
                    + (tasksWait ? (double) row.stats().queued() / queued : 0)));
    Comparator<Row> order =
        comparing((Row row) -> !culprits.contains(row.stats().name()))
            .thenComparing(byShare)
            .thenComparing(row -> row.stats().name());

    ObjectNode view =
        Json.object()
            .put("ageMillis", table.ageMillis())
            .put("windowMillis", table.windowMillis())
            .put("running", running)
            .put("queued", queued);
    ArrayNode rows = view.putArray("rows");
    table.rows().stream()
        .sorted(order)
        .forEach(row -> rows.add(row(row).put("culprit", culprits.contains(row.stats().name()))));
    return view;
  }

  private static ObjectNode row(Row row) {
    KindStats kind = row.stats();
    return Json.object()
        // The name is cut and cleaned, so two kinds could share it.
        .put("key", Text.line(kind.name()) + " " + kind.name().hashCode())
        .put("name", Text.line(kind.name()))
        .put("lane", kind.isLane())
        .put("running", kind.running())
        .put("queued", kind.queued())
        .put("heldBack", kind.heldBack())
        .put("failed", row.failed())
        .put("completedPerSecond", row.completedPerSecond())
        .put("meanWaitNanos", row.meanWaitNanos())
        .put("meanRunNanos", row.meanRunNanos())
        .put("site", row.site().map(Text::frame).orElse(null))
        .set("submitter", RunningTasks.frames(kind.submitter()));
  }

  /** Returns how many threads its ended tasks have taken on average, by Little's law. */
  private static double meanThreads(Row row) {
    return requireNonNullElse(row.completedPerSecond(), 0f)
        * (requireNonNullElse(row.meanRunNanos(), 0L) / 1e9);
  }

  /** Returns its threads at the scan, less one that it may have by chance. */
  private static int heldThreads(Row row, boolean tasksWait) {
    boolean byChance = !tasksWait && meanThreads(row) > 0;
    return row.stats().running() - (byChance ? 1 : 0);
  }

  /**
   * Returns the whole of which the rows are shares. A named task in a lane is in two rows, so it is
   * between the larger of the lanes' and the kinds' sums, and both together. The pool's own figure
   * is of another moment, and only decides within that range.
   */
  private static int total(
      List<Row> rows, ToIntFunction<KindStats> figure, @Nullable Integer ofPool) {
    int all = rows.stream().map(Row::stats).mapToInt(figure).sum();
    int lanes = rows.stream().map(Row::stats).filter(KindStats::isLane).mapToInt(figure).sum();
    return Math.max(Math.max(lanes, all - lanes), Math.min(requireNonNullElse(ofPool, all), all));
  }
}
