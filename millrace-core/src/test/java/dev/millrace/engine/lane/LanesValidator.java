package dev.millrace.engine.lane;

import static dev.millrace.testing.Internals.check;

import dev.millrace.stats.LaneStats;
import dev.millrace.testing.Internals;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Checks a pool's lanes. It takes no lock, so no other thread may be changing them. */
public final class LanesValidator {
  private LanesValidator() {}

  /** Checks that every count is that of the lists below it. */
  public static void validate(LaneRegistry registry) {
    int waiting = 0;
    int queued = 0;
    int runnable = 0;
    for (LaneQueue lane : registry.all()) {
      validate(lane, registry.stats(lane));
      waiting += lane.size;
      queued += lane.queued;
      runnable += lane.runnable;
    }
    check(registry.lanes.isEmpty() == (waiting == 0), "the lanes are empty if no task waits");
    check(registry.lanes.queued() == queued, "the pool's queued tasks are those of its lanes");
    check(registry.lanes.runnable() == runnable, "the pool's runnable tasks are its lanes'");
  }

  /** As {@link #validate}, and checks that nothing is left of a terminated pool's tasks. */
  public static void validateTerminated(LaneRegistry registry) {
    validate(registry);
    for (LaneQueue lane : registry.all()) {
      LaneStats stats = registry.stats(lane);
      check(stats.running() == 0, "every permit has been returned");
      check(stats.queued() == 0, "no task is left in a lane");
      check(lane.size == 0, "no submitter waits for room in a lane");
      check(LaneShutdown.isTerminated(lane), "every lane has terminated");
    }
  }

  private static void validate(LaneQueue lane, LaneStats stats) {
    List<KeyQueue> queues = lane.keys.copy();
    check(stats.keys() == queues.size(), "a lane counts the keys in its table");
    Set<Object> keys = new HashSet<>();
    for (KeyQueue queue : queues) {
      check(keys.add(queue.key), "a key has one queue");
      check(queue.first() != null || queue.running > 0, "an idle key is forgotten");
    }
    queues.add(lane.unkeyed);

    List<KeyQueue> turns = Internals.nodesOf(lane.turns);
    check(queues.containsAll(turns), "a forgotten key takes no turns");
    int waiting = 0;
    int queued = 0;
    int running = 0;
    int eligible = 0;
    for (KeyQueue queue : queues) {
      validate(queue);
      int mayStart = Math.min(queue.size, Math.max(queue.limit - queue.running, 0));
      check(mayStart == 0 || turns.contains(queue), "a key that may start a task takes turns");
      waiting += queue.size;
      queued += queue.queued;
      running += queue.running;
      eligible += mayStart;
    }
    check(lane.size == waiting, "a lane's waiting tasks are those of its keys");
    check(stats.queued() == queued, "a lane's queued tasks are those of its keys");
    check(stats.running() == running, "a lane's permits are those of its keys");
    check(lane.eligible == eligible, "a lane counts the tasks that their keys would let start");
    check(lane.runnable <= eligible, "a runnable task is one that its key would let start");
  }

  private static void validate(KeyQueue queue) {
    List<LaneTask> tasks = new ArrayList<>();
    for (LaneTask task = queue.first(); task != null; task = queue.after(task)) {
      check(queue.contains(task), "a task is in the cell of its position");
      tasks.add(task);
    }
    check(queue.size == tasks.size(), "a key counts the tasks in its list");
    for (int i = 0; i < tasks.size(); i++) {
      check(
          tasks.get(i).blocked == (i >= queue.queued),
          "a key's list has its QUEUED tasks, and then its BLOCKED ones");
    }
    check(
        tasks.indexOf(queue.firstBlocked) == (queue.queued == tasks.size() ? -1 : queue.queued),
        "a key knows its first BLOCKED task");
    check(queue.running >= 0, "no permit is returned twice");
  }
}
