package dev.millrace.monitor.internal.console;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.inspection.Inspectors;
import dev.millrace.monitor.internal.inspection.KindTable;
import dev.millrace.monitor.internal.sampling.MonitoredPool;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.ReadGuard;
import dev.millrace.monitor.internal.support.ThrottledLog;
import dev.millrace.task.TaskInspector;
import java.util.Optional;

/** Builds the JSON of one pool's page. Lists of events come oldest first. */
final class PoolView {
  private final RunningTasks running;
  private final ThrottledLog log = new ThrottledLog();

  PoolView(RunningTasks running) {
    this.running = running;
  }

  /**
   * Returns all about the pool, with the readings that were taken after the given time. A part that
   * cannot be read is left out.
   */
  ObjectNode of(MonitoredPool monitored, RegisteredPool pool, long afterEpochMillis) {
    PoolSummary summary = PoolSummary.of(monitored, pool);
    ObjectNode view =
        Json.object()
            .putPOJO("pool", summary)
            .putPOJO("history", monitored.history.after(afterEpochMillis))
            .putPOJO("alarms", monitored.alarms.noticesOldestFirst())
            .putPOJO("settings", SettingsView.of(pool, summary));
    TaskInspector tasks = Inspectors.of(pool).orElse(null);
    if (tasks == null) {
      return view;
    }
    ReadGuard guard = new ReadGuard(monitored.name, log);
    Optional.ofNullable(guard.read(tasks::sizingAdvice))
        .ifPresent(advice -> view.putPOJO("advice", advice));
    Optional.ofNullable(guard.read(() -> running.list(tasks, summary, false)))
        .ifPresent(list -> view.set("running", list));
    KindTable kinds = monitored.kinds(pool);
    if (kinds != null) {
      view.set("kinds", KindsView.of(kinds, monitored.status(pool)));
    }
    return view.putPOJO("failures", monitored.failures.oldestFirst());
  }
}
