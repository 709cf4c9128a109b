package dev.millrace.micrometer.internal;

import dev.millrace.ManagedPool;
import dev.millrace.stats.PoolStats;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ThreadPoolExecutor;

/** A pool's counters. None ever decreases. */
public enum PoolCounter {
  COMPLETED,

  SUCCEEDED,
  FAILED,
  CANCELLED,
  REJECTED,
  RAN_IN_CALLER,
  DROPPED,
  HANDED_OFF,
  RETURNED,
  REMOVED,

  QUEUE_TIMEOUT,
  RUN_TIMEOUT,
  RAN_LATE,
  MISSED_RUN;

  /** Returns the outcomes, of which each task has exactly one. */
  public static Set<PoolCounter> outcomes() {
    return EnumSet.range(SUCCEEDED, REMOVED);
  }

  /** Returns the ways in which a deadline is missed. */
  public static Set<PoolCounter> overdue() {
    return EnumSet.range(QUEUE_TIMEOUT, MISSED_RUN);
  }

  public String tagValue() {
    return name().toLowerCase(Locale.ROOT);
  }

  public long read(ManagedPool pool, PoolStats stats) {
    return switch (this) {
      case COMPLETED -> ((ThreadPoolExecutor) pool).getCompletedTaskCount();
      case SUCCEEDED -> stats.succeeded();
      case FAILED -> stats.failed();
      case CANCELLED -> stats.cancelled();
      case REJECTED -> stats.rejected();
      case RAN_IN_CALLER -> stats.ranInCaller();
      case DROPPED -> stats.dropped();
      case HANDED_OFF -> stats.handedOff();
      case RETURNED -> stats.returned();
      case REMOVED -> stats.removed();
      case QUEUE_TIMEOUT -> stats.queueTimeouts();
      case RUN_TIMEOUT -> stats.runTimeouts();
      case RAN_LATE -> stats.ranLate();
      case MISSED_RUN -> stats.missedRuns();
    };
  }
}
