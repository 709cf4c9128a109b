package dev.millrace.engine.lane;

import org.jspecify.annotations.Nullable;

/** A worker or spare, as the lanes see it. They call it under their lock. */
public interface PermitHolder {
  /** Returns the task whose permit it holds, if any. */
  @Nullable LaneTask permit();

  /** On its own thread: gives it a task to run next, or with null takes its permit away. */
  void setPermit(@Nullable LaneTask task);

  /** Returns its thread. It must hold a permit. */
  Thread runner();

  /**
   * Returns whether the task's own code has ended, which the task's future publishes. The permit
   * then counts as room, so a caller who gets the result and submits again is not refused.
   */
  boolean isFinishing();

  /** On its own thread: returns the index of the task's outcome, or -1 if it has recorded none. */
  int outcomeIndex();
}
