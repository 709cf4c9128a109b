package dev.millrace.engine.lane;

import dev.millrace.engine.config.LaneConfig;
import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.stats.LaneStats;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A pool's lanes by name: making them, and applying settings and shutdown to them all. */
public final class LaneRegistry {
  public final Lanes lanes;
  public final LaneContents contents;
  public final ThreadShares shares;
  private final LiveConfig config;

  // Guarded by the lanes' lock.
  private final Map<String, LaneQueue> named = new HashMap<>();

  /** Oldest first. It is copied on write. */
  private volatile List<LaneQueue> all = List.of();

  public LaneRegistry(Lanes lanes, LiveConfig config) {
    this.lanes = lanes;
    this.contents = new LaneContents(lanes, () -> all);
    this.shares = new ThreadShares(lanes);
    this.config = config;
  }

  /** Returns the lane of a name, making it if it is new. */
  public LaneQueue named(String name, Function<String, TaskKind> kindOfLane) {
    LaneConfig.checkName(name);
    StackGuard.checkForSlowPath();
    synchronized (lanes.lock) {
      lanes.lock.lockInMonitor();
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
  }

  /** Makes a lane for a kind that the pool isolates. */
  public LaneQueue forKind(TaskKind kind) {
    synchronized (lanes.lock) {
      lanes.lock.lockInMonitor();
      try {
        return add(kind, null);
      } finally {
        lanes.lock.held = 0;
      }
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
      lanes.lock.lock();
      try {
        configure(lane);
        lanes.update(lane);
        lanes.publish();
      } finally {
        lanes.lock.held = 0;
      }
      lanes.rateTimers.cancel(lane);
      lanes.rateTimers.setIfPaused(lane);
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
    lane.rate.setRate(lane.limits.maxRate(), lane.rate.now());
  }

  /** Makes up for a timer that could not be set or an update cut short; reads captured stacks. */
  public void tick() {
    for (LaneQueue lane : all) {
      lanes.lock.lock();
      try {
        lanes.refresh(lane);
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
      lanes.rateTimers.cancel(each.get(i));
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

  public List<LaneQueue> all() {
    return all;
  }

  public LaneStats stats(LaneQueue lane) {
    synchronized (lanes.lock) {
      lanes.lock.lockInMonitor();
      try {
        return lane.stats(lane.name == null ? "" : lane.name);
      } finally {
        lanes.lock.held = 0;
      }
    }
  }
}
