package dev.millrace.soak;

import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;

/** The nine ways in which a task can end. */
enum Outcome {
  SUCCEEDED,
  FAILED,
  CANCELLED,
  REJECTED,
  RAN_IN_CALLER,
  DROPPED,
  HANDED_OFF,
  RETURNED,
  REMOVED;

  long countIn(PoolStats stats) {
    return switch (this) {
      case SUCCEEDED -> stats.succeeded();
      case FAILED -> stats.failed();
      case CANCELLED -> stats.cancelled();
      case REJECTED -> stats.rejected();
      case RAN_IN_CALLER -> stats.ranInCaller();
      case DROPPED -> stats.dropped();
      case HANDED_OFF -> stats.handedOff();
      case RETURNED -> stats.returned();
      case REMOVED -> stats.removed();
    };
  }

  long countIn(LaneStats stats) {
    return switch (this) {
      case SUCCEEDED -> stats.succeeded();
      case FAILED -> stats.failed();
      case CANCELLED -> stats.cancelled();
      case REJECTED -> stats.rejected();
      case RAN_IN_CALLER -> stats.ranInCaller();
      case DROPPED -> stats.dropped();
      case HANDED_OFF -> stats.handedOff();
      case RETURNED -> stats.returned();
      case REMOVED -> stats.removed();
    };
  }
}
