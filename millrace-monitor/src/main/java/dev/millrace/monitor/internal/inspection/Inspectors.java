package dev.millrace.monitor.internal.inspection;

import dev.millrace.ManagedPool;
import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.spi.ManagedProbe;
import dev.millrace.stats.LaneStats;
import dev.millrace.task.TaskInspector;
import java.util.List;
import java.util.Optional;

/** Finds what shows a pool's tasks. Its methods may throw, and it may hold the pool. */
public final class Inspectors {
  private Inspectors() {}

  /** Returns the pool itself if it is Millrace's own, and otherwise its probe, if it has one. */
  public static Optional<TaskInspector> of(RegisteredPool pool) {
    return pool instanceof ManagedPool own
        ? Optional.of(own)
        : ((WatchedPool) pool).probe().map(TaskInspector.class::cast);
  }

  /** Returns the lanes that have been used. A JDK pool has none. */
  public static List<LaneStats> lanes(RegisteredPool pool) {
    TaskInspector inspector = of(pool).orElse(null);
    if (inspector instanceof ManagedPool own) {
      return own.lanes();
    }
    return inspector instanceof ManagedProbe probe ? probe.lanes() : List.of();
  }
}
