package dev.millrace.engine;

/** What a pool counts; {@link dev.millrace.stats.PoolStats} explains each. */
enum Count {
  // The three ways in which a task ends on a worker come first: a Roster seat counts just these.
  SUCCEEDED,
  FAILED,
  CANCELLED,

  REJECTED,
  RAN_IN_CALLER,
  DROPPED,
  HANDED_OFF,
  RETURNED,
  REMOVED,

  QUEUE_TIMEOUTS,
  RUN_TIMEOUTS,
  RAN_LATE,
  MISSED_RUNS;

  /** Returns its place in an array of counts. */
  @SuppressWarnings("EnumOrdinal") // Never stored, and never seen outside this package.
  int index() {
    return ordinal();
  }
}
