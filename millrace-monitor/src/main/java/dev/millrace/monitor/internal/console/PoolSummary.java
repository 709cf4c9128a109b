package dev.millrace.monitor.internal.console;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.alarm.Health;
import dev.millrace.monitor.internal.inspection.PoolSnapshot;
import dev.millrace.monitor.internal.sampling.MonitoredPool;
import dev.millrace.monitor.internal.sampling.StoredReading;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.settings.AlarmKind;
import dev.millrace.stats.WatchedStats;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A pool at its last reading, for its row in the list and the top of its page. A figure that the
 * pool does not give is null, and so is not in the JSON.
 */
record PoolSummary(
    long id,
    String ref,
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
    List<AlarmKind> unmeasured) {

  static PoolSummary of(MonitoredPool monitored, RegisteredPool pool) {
    MonitoredPool.Status status = monitored.status(pool);
    PoolSnapshot snapshot = status.snapshot();
    Duration oldestQueued = snapshot.oldestQueued();
    return new PoolSummary(
        monitored.id,
        PoolRef.of(monitored.id),
        monitored.name,
        snapshot.stats() instanceof WatchedStats,
        snapshot.scheduler(),
        snapshot.shutDown(),
        snapshot.reachableThreads(),
        oldestQueued == null ? null : oldestQueued.toMillis(),
        snapshot.stats() instanceof WatchedStats watched
            ? figures(watched, snapshot.counts())
            : snapshot.stats(),
        status.reading(),
        status.health(),
        status.reasons(),
        snapshot.unmeasured());
  }

  int busyThreads() {
    return reading == null ? 0 : Objects.requireNonNullElse(reading.activeThreads(), 0);
  }

  /** Returns the figures that are present, under the names that {@code PoolStats} has for them. */
  private static ObjectNode figures(WatchedStats stats, PoolSnapshot.Counts counts) {
    ObjectNode view = Json.object().put("pool", stats.pool()).putPOJO("type", stats.type());
    stats.threads().ifPresent(figure -> view.put("threads", figure));
    stats.activeThreads().ifPresent(figure -> view.put("activeThreads", figure));
    stats.largestThreads().ifPresent(figure -> view.put("largestThreads", figure));
    stats.coreThreads().ifPresent(figure -> view.put("coreThreads", figure));
    stats.maxThreads().ifPresent(figure -> view.put("maxThreads", figure));
    stats.queued().ifPresent(figure -> view.put("queued", figure));
    stats.queueCapacity().ifPresent(figure -> view.put("queueCapacity", figure));
    stats.completed().ifPresent(figure -> view.put("completed", figure));
    if (counts.failed() != null) {
      view.put("failed", counts.failed());
    }
    if (counts.rejected() != null) {
      view.put("rejected", counts.rejected());
    }
    return view;
  }
}
