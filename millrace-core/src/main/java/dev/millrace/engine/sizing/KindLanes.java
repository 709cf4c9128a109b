package dev.millrace.engine.sizing;

import dev.millrace.engine.kind.Kinds;
import dev.millrace.engine.lane.LaneQueue;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.queue.ChannelTaskQueue;
import dev.millrace.engine.queue.PoolQueue;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.internal.queue.Position;
import dev.millrace.stats.LaneStats;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Sends the tasks of an isolated kind to a lane, and sets that lane's share of the threads. */
public final class KindLanes {
  private final PoolQueue queue;
  private final Kinds kinds;
  private final WrapperTracker wrappers;

  /** Makes the pool's lanes, if it has none yet. */
  private final Supplier<LaneRegistry> registry;

  public KindLanes(
      PoolQueue queue, Kinds kinds, WrapperTracker wrappers, Supplier<LaneRegistry> registry) {
    this.queue = queue;
    this.kinds = kinds;
    this.wrappers = wrappers;
    this.registry = registry;
  }

  /** Returns the kind's lane. Its queued tasks move there, so that no other task waits for them. */
  LaneQueue isolate(TaskKind kind) {
    LaneRegistry lanes = registry.get();
    LaneQueue lane = kind.lane instanceof LaneQueue known ? known : lanes.forKind(kind);
    if (lane.name == null) {
      Map<LaneTask, Position> moving = new LinkedHashMap<>();
      ChannelTaskQueue plain = (ChannelTaskQueue) queue.plain();
      plain
          .positions()
          .forEachRemaining(
              position -> {
                Runnable entry = (Runnable) position.element();
                if (kinds.ofEntry(entry, false) == kind) {
                  moving.put(new LaneTask(lane, null, wrappers.inspect(entry)), position);
                }
              });
      lanes.moveIn(
          List.copyOf(moving.keySet()),
          task -> plain.remove(Objects.requireNonNull(moving.get(task))) && adopt(task),
          () -> kind.isolated = true);
    }
    return lane;
  }

  private static boolean adopt(LaneTask task) {
    QueuedTask entry = task.entry;
    entry.kind = task.lane.kind;
    entry.lane = task;
    if (entry.future != null) {
      entry.future.setEntry(entry);
    }
    return true;
  }

  /** Sets a lane's share, or with MAX_VALUE lifts it. Returns how many tasks that keeps waiting. */
  int limit(LaneQueue lane, int threads) {
    int kept = registry.get().setThreadShare(lane, threads);
    lane.kind.heldBack = kept > 0;
    return kept;
  }

  /** Sends the kind's later tasks to the plain queue again. */
  void release(LaneQueue lane) {
    lane.kind.isolated = false;
    limit(lane, Integer.MAX_VALUE);
  }

  LaneStats stats(LaneQueue lane) {
    return registry.get().stats(lane);
  }

  boolean waitsForThreads(LaneQueue lane) {
    return registry.get().waitsForThreads(lane);
  }

  Stream<TaskKind> kindsOfLanes() {
    LaneRegistry made = queue.registry();
    return made == null ? Stream.of() : made.all().stream().map(lane -> lane.kind);
  }
}
