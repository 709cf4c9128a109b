package dev.millrace.engine.lane;

import dev.millrace.engine.config.LaneConfig;
import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.stats.LaneStats;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A pool's lanes by name: making them, setting their limits, and reading or emptying them all. */
public final class LaneRegistry {
  public final Lanes lanes;
  private final LiveConfig config;

  // Guarded by the lanes' lock.
  private final Map<String, LaneQueue> named = new HashMap<>();

  /** Oldest first. It is copied on write. */
  private volatile List<LaneQueue> all = List.of();

  public LaneRegistry(Lanes lanes, LiveConfig config) {
    this.lanes = lanes;
    this.config = config;
  }

  /** Returns the lane of a name, making it if it is new. */
  public LaneQueue named(String name, Function<String, TaskKind> kindOfLane) {
    LaneConfig.checkName(name);
    StackGuard.checkForSlowPath();
    lanes.lock.lock();
    try {
      LaneQueue lane = named.get(name);
      if (lane == null) {
        if (named.size() == LaneConfig.MAX_LANES) {
          throw new IllegalStateException(
              "%s cannot have a lane \"%s\": it has %d lanes, which is the limit. Use keys instead."
                  .formatted(config.traits.label(), name, named.size()));
        }
        lane = add(kindOfLane.apply(name), name);
        named.put(name, lane);
      }
      return lane;
    } finally {
      lanes.lock.held = 0;
    }
  }

  /** Makes a lane for a kind that the pool isolates. */
  public LaneQueue forKind(TaskKind kind) {
    lanes.lock.lock();
    try {
      return add(kind, null);
    } finally {
      lanes.lock.held = 0;
    }
  }

  private LaneQueue add(TaskKind kind, @Nullable String name) {
    LaneQueue lane = new LaneQueue(lanes, kind, name);
    configure(lane);
    kind.lane = lane;
    if (!lanes.state.isRunning()) {
      lane.runState = RunState.SHUTDOWN;
      lane.terminateIfDrained();
    }
    List<LaneQueue> more = new ArrayList<>(all);
    more.add(lane);
    all = more;
    return lane;
  }

  /** Sets the limit of each key of a lane, or throws if it has another. */
  public void setPerKey(LaneQueue lane, int perKey) {
    lanes.lock.lock();
    try {
      if (lane.perKey != 0 && lane.perKey != perKey) {
        throw new IllegalArgumentException(
            "perKey cannot be %d, since \"%s\" already runs %d for each key"
                .formatted(perKey, lane.name, lane.perKey));
      }
      lane.perKey = perKey;
    } finally {
      lanes.lock.held = 0;
    }
  }

  /** Puts the limits of the config in force into effect. */
  public void settingsChanged() {
    for (LaneQueue lane : lanesNow()) {
      HelperTask timer;
      lanes.lock.lock();
      try {
        configure(lane);
        lanes.update(lane);
        lanes.publish();
        timer = lane.timer;
        lane.timer = null;
      } finally {
        lanes.lock.held = 0;
      }
      if (timer != null) {
        timer.cancel();
      }
      lanes.resumeLater(lane);
    }
    lanes.signalIfRunnable();
  }

  /** Takes the lock, so that a lane that is being made is either listed or sees the change. */
  private List<LaneQueue> lanesNow() {
    lanes.lock.lock();
    try {
      return all;
    } finally {
      lanes.lock.held = 0;
    }
  }

  private void configure(LaneQueue lane) {
    PoolConfig now = config.get();
    LaneConfig limits = lane.name == null ? null : now.lanes.get(lane.name);
    lane.limits = limits == null ? LaneConfig.NONE : limits;
    long ownDelay = lane.limits.maxQueueDelayNanos();
    lane.maxDelayNanos = ownDelay != 0 ? ownDelay : now.maxQueueDelayNanos;
    lane.rate.setRate(lane.limits.maxRate(), System.nanoTime());
  }

  /** Ends the pauses that are over, in case a timer could not be set, and reads captured stacks. */
  public void tick() {
    for (LaneQueue lane : all) {
      lanes.lock.lock();
      try {
        lanes.update(lane);
        lanes.publish();
      } finally {
        lanes.lock.held = 0;
      }
      if (lane.name != null) {
        lane.kind.resolve();
      }
    }
  }

  /** Shuts every lane down, once the pool has been. */
  public void shutDownAll() {
    lanesNow().forEach(LaneShutdown::shutdown);
  }

  /** Cancels the timers, once the pool has drained, so that their thread can end. */
  public void close() {
    List<LaneQueue> each = all;
    for (int i = 0; i < each.size(); i++) {
      HelperTask timer;
      lanes.lock.lock();
      try {
        timer = each.get(i).timer;
      } finally {
        lanes.lock.held = 0;
      }
      if (timer != null) {
        timer.cancel();
      }
    }
  }

  /** Wakes the submitters of all BLOCKED tasks, so that they check whether to give up. */
  public void wakeSubmitters() {
    lanes.lock.lock();
    try {
      if (lanes.size > lanes.queued) {
        all.forEach(LaneShutdown::wakeSubmitters);
      }
    } finally {
      lanes.lock.held = 0;
    }
  }

  // Reading and emptying

  public List<LaneQueue> all() {
    return all;
  }

  public LaneStats stats(LaneQueue lane) {
    lanes.lock.lock();
    try {
      return lane.stats(lane.name == null ? "" : lane.name);
    } finally {
      lanes.lock.held = 0;
    }
  }

  /** Returns up to so many QUEUED tasks. Those of one key are in order. */
  public List<LaneTask> snapshot(int atMost) {
    List<LaneTask> tasks = new ArrayList<>();
    lanes.lock.lock();
    try {
      for (LaneQueue lane : all) {
        lane.anyQueue(queue -> addQueued(queue, tasks, atMost));
      }
    } finally {
      lanes.lock.held = 0;
    }
    return tasks;
  }

  /**
   * Returns up to so many QUEUED tasks of a refused task's key, or for null of the longest kind.
   */
  public List<LaneTask> displaceableBy(@Nullable LaneTask refused, int atMost) {
    List<LaneTask> tasks = new ArrayList<>();
    lanes.lock.lock();
    try {
      KeyQueue queue =
          refused != null
              ? refused.queue
              : all.stream()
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
    return tasks;
  }

  /** Returns whether the target is full. */
  static boolean addQueued(KeyQueue queue, List<LaneTask> target, int atMost) {
    LaneTask task = queue.tasks.first();
    for (; task != null && task != queue.firstBlocked && target.size() < atMost; ) {
      target.add(task);
      task = task.next();
    }
    return target.size() >= atMost;
  }

  /**
   * Removes all QUEUED tasks in one step, so that no task of a key runs after an earlier one left.
   */
  public void drainTo(List<Runnable> target) {
    lanes.lock.lock();
    try {
      all.forEach(lane -> LaneShutdown.drainTo(lane, target));
    } finally {
      lanes.lock.held = 0;
    }
  }

  /** Returns how long the oldest of the timed tasks has waited, or 0. */
  public long oldestWaitNanos() {
    long now = System.nanoTime();
    long[] longest = {0};
    Predicate<KeyQueue> noteFirstTimed =
        queue -> {
          LaneTask task = queue.tasks.first();
          while (task != null && task.entry.arrival == QueuedTask.UNTIMED) {
            task = task.next();
          }
          if (task != null && task.state == LaneTask.QUEUED) {
            longest[0] = Math.max(longest[0], now - task.entry.arrival);
          }
          return false;
        };
    lanes.lock.lock();
    try {
      all.forEach(lane -> lane.anyQueue(noteFirstTimed));
    } finally {
      lanes.lock.held = 0;
    }
    return longest[0];
  }

  // For a self-sizing pool

  /**
   * Limits a lane's threads, without signalling a worker. Returns how many tasks this limit alone
   * keeps from starting.
   *
   * @param sharesRoom whether the lane of a kind must leave room in the pool's queue
   */
  public int setShare(LaneQueue lane, int threads, boolean sharesRoom) {
    lanes.lock.lock();
    try {
      lane.threadShare = threads;
      lane.sharesRoom = sharesRoom || lane.name != null;
      lanes.update(lane);
      lanes.publish();
      return Math.max(lane.allowedByOwnLimits() - lane.runnable, 0);
    } finally {
      lanes.lock.held = 0;
    }
  }

  /** Returns whether a task of the lane would start if the pool gave it a thread. */
  public boolean waitsForThreads(LaneQueue lane) {
    lanes.lock.lock();
    try {
      return lane.allowedByOwnLimits() > 0;
    } finally {
      lanes.lock.held = 0;
    }
  }

  /** Returns when the first task of a kind's lane arrived, or the present time if it has none. */
  public long firstArrival(LaneQueue lane) {
    lanes.lock.lock();
    try {
      return lane.firstArrival();
    } finally {
      lanes.lock.held = 0;
    }
  }

  /**
   * Runs an action under the lock, unless the pool is shut down. It is given a way to add tasks to
   * their lanes whatever the room, and no submitter can add one in between. No worker is signalled.
   */
  public void moveIn(Consumer<Consumer<LaneTask>> action) {
    lanes.lock.lock();
    try {
      if (lanes.state.isRunning()) {
        action.accept(
            task -> {
              lanes.append(task, false);
              lanes.publish();
            });
      }
    } finally {
      lanes.lock.held = 0;
    }
  }
}
