package dev.millrace.engine;

import dev.millrace.engine.execution.TaskRunner;
import dev.millrace.engine.lane.LaneQueue;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.worker.RunningTaskAccess.Entered;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Computes {@code kinds()}: sampled figures, and counts from a scan of the queue and the workers.
 */
final class KindSnapshots {
  private KindSnapshots() {}

  static List<KindStats> of(Engine engine) {
    Map<TaskKind, Integer> queued = new HashMap<>();
    Map<TaskKind, Integer> running = new HashMap<>();
    engine.queue.forEachPlain(entry -> queued.merge(kindOf(engine, entry), 1, Integer::sum));
    if (!engine.config.get().virtualThreads) {
      engine.registry.forEach(
          worker -> {
            Runnable entry = worker.entry();
            Entered entered = worker.entered();
            if (entered != null) {
              running.merge(entered.kind, 1, Integer::sum);
            } else if (entry != null) {
              running.merge(kindOf(engine, entry), 1, Integer::sum);
              countNameInLane(engine, entry, running);
            }
          });
    }
    LaneRegistry lanes = engine.laneRegistry();
    if (lanes != null && EventDispatcher.labelsInUse) {
      for (LaneTask task : lanes.contents.snapshot(Integer.MAX_VALUE)) {
        countNameInLane(engine, task.entry, queued);
      }
    }
    List<KindStats> named = new ArrayList<>();
    if (lanes != null) {
      for (LaneQueue lane : lanes.all()) {
        LaneStats stats = lanes.stats(lane);
        if (lane.name == null) {
          queued.merge(lane.kind, stats.queued(), Integer::sum);
        } else {
          named.add(lane.kind.stats(true, stats.queued(), stats.running()));
        }
      }
    }
    return engine.kinds.stats(queued, running, named);
  }

  /** A lane's task that a framework has named counts under that name too. */
  private static void countNameInLane(
      Engine engine, Runnable entry, Map<TaskKind, Integer> counts) {
    TaskKind given = TaskRunner.isInNamedLane(entry) ? engine.kinds.givenTo(entry) : null;
    if (given != null) {
      counts.merge(given, 1, Integer::sum);
    }
  }

  private static TaskKind kindOf(Engine engine, Runnable entry) {
    return engine.kinds.ofEntry(engine.wrappers.resolve(entry), true);
  }
}
