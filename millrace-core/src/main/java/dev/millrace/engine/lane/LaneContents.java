package dev.millrace.engine.lane;

import dev.millrace.engine.task.QueuedTask;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads or removes the tasks that wait in all of a pool's lanes. */
public final class LaneContents {
  private final Lanes lanes;
  private final Supplier<List<LaneQueue>> all;

  LaneContents(Lanes lanes, Supplier<List<LaneQueue>> all) {
    this.lanes = lanes;
    this.all = all;
  }

  /** Returns up to so many QUEUED tasks. Those of one key are in order. */
  public List<LaneTask> snapshot(int atMost) {
    List<LaneTask> tasks = new ArrayList<>();
    synchronized (lanes.lock) {
      lanes.lock.lockInMonitor();
      try {
        for (LaneQueue lane : all.get()) {
          lane.anyQueue(queue -> addQueued(queue, tasks, atMost));
        }
      } finally {
        lanes.lock.held = 0;
      }
    }
    return tasks;
  }

  /**
   * Returns up to so many QUEUED tasks of a refused task's key, or for null of the longest kind.
   */
  public List<LaneTask> displaceableBy(@Nullable LaneTask refused, int atMost) {
    List<LaneTask> tasks = new ArrayList<>();
    synchronized (lanes.lock) {
      lanes.lock.lockInMonitor();
      try {
        KeyQueue queue =
            refused != null
                ? refused.queue
                : all.get().stream()
                    .filter(lane -> lane.name == null)
                    .map(lane -> lane.unkeyed)
                    .max(Comparator.comparingInt(unkeyed -> unkeyed.queued))
                    .orElse(null);
        if (queue != null) {
          addQueued(queue, tasks, atMost);
        }
      } finally {
        lanes.lock.held = 0;
      }
    }
    return tasks;
  }

  /** Returns whether the target is full. */
  static boolean addQueued(KeyQueue queue, List<LaneTask> target, int atMost) {
    LaneTask task = queue.first();
    for (; task != null && task != queue.firstBlocked && target.size() < atMost; ) {
      target.add(task);
      task = queue.after(task);
    }
    return target.size() >= atMost;
  }

  /**
   * Removes all QUEUED tasks in one step, so that no task of a key runs after an earlier one left.
   */
  public void drainTo(List<Runnable> target) {
    synchronized (lanes.lock) {
      lanes.lock.lockInMonitor();
      try {
        all.get().forEach(lane -> LaneShutdown.drainTo(lane, target));
      } finally {
        lanes.lock.held = 0;
      }
    }
  }

  /** Returns how long the oldest of the timed tasks has waited, or 0. */
  public long oldestWaitNanos() {
    long now = System.nanoTime();
    long[] longest = {0};
    Predicate<KeyQueue> noteFirstTimed =
        queue -> {
          LaneTask task = queue.first();
          while (task != null && task.entry.arrival == QueuedTask.UNTIMED) {
            task = queue.after(task);
          }
          if (task != null && !task.blocked) {
            longest[0] = Math.max(longest[0], now - task.entry.arrival);
          }
          return false;
        };
    synchronized (lanes.lock) {
      lanes.lock.lockInMonitor();
      try {
        all.get().forEach(lane -> lane.anyQueue(noteFirstTimed));
      } finally {
        lanes.lock.held = 0;
      }
    }
    return longest[0];
  }
}
