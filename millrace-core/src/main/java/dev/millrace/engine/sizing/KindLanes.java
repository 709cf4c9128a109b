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
import java.util.Iterator;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Sends the tasks of an isolated kind to a lane, and sets that lane's share of the threads. */
public final class KindLanes {
  private static final int MAX_MOVED = 50_000;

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

  /**
   * Returns false if the plain queue is so long that it must be a batch, and too costly to move.
   */
  boolean mayIsolate(TaskKind kind) {
    return queue.plainBacklog() <= MAX_MOVED
        || (kind.lane instanceof LaneQueue lane && lane.name != null);
  }

  /** Returns the kind's lane. Its queued tasks move there, so that no other task waits for them. */
  LaneQueue isolate(TaskKind kind) {
    LaneRegistry lanes = registry.get();
    LaneQueue lane = kind.lane instanceof LaneQueue known ? known : lanes.forKind(kind);
    if (lane.name == null) {
      lanes.shares.setShare(lane, Integer.MAX_VALUE, false);
      lanes.shares.moveIn(lane, target -> moveQueuedTasks(lane, target));
    }
    return lane;
  }

  private void moveQueuedTasks(LaneQueue lane, Consumer<LaneTask> target) {
    TaskKind kind = lane.kind;
    kind.isolated = true;
    ChannelTaskQueue plain = (ChannelTaskQueue) queue.plain();
    for (Iterator<Position> all = plain.positions(); all.hasNext(); ) {
      Position position = all.next();
      Runnable stored = (Runnable) position.element();
      if (kinds.ofEntry(stored, false) != kind) {
        continue;
      }
      LaneTask task = new LaneTask(lane, null, wrappers.inspect(stored));
      long arrival = ChannelTaskQueue.arrivalOf(position);
      QueuedTask entry = task.entry;
      entry.lane = task; // First, so that whoever misses it in the plain queue knows where it is.
      if (plain.remove(position)) {
        entry.arrival = arrival;
        entry.kind = kind;
        if (entry.future != null) {
          entry.future.setEntry(entry);
        }
        target.accept(task);
      } else {
        entry.lane = null;
      }
    }
  }

  /** Sets a lane's share, or with MAX_VALUE lifts it. Returns how many tasks that keeps waiting. */
  int limit(LaneQueue lane, int threads, boolean sharesRoom) {
    int kept = registry.get().shares.setShare(lane, threads, sharesRoom);
    lane.kind.heldBack = kept > 0;
    return kept;
  }

  /** Sends the kind's later tasks to the plain queue again. */
  void release(LaneQueue lane) {
    lane.kind.isolated = false;
    limit(lane, Integer.MAX_VALUE, false);
  }

  LaneStats stats(LaneQueue lane) {
    return registry.get().stats(lane);
  }

  boolean waitsForThreads(LaneQueue lane) {
    return registry.get().shares.waitsForThreads(lane);
  }

  long firstArrival(LaneQueue lane) {
    return registry.get().shares.firstArrival(lane);
  }

  boolean plainTasksWait() {
    return queue.plainBacklog() > 0;
  }

  Stream<TaskKind> kindsOfLanes() {
    LaneRegistry made = queue.registry();
    return made == null ? Stream.of() : made.all().stream().map(lane -> lane.kind);
  }
}
