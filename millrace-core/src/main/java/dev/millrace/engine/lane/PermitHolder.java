package dev.millrace.engine.lane;

import org.jspecify.annotations.Nullable;

/**
 * A worker or spare, as the lanes see it. It is called on its own thread, under the lanes' lock.
 */
public interface PermitHolder {
  /** Returns the task whose permit it holds, if any. */
  @Nullable LaneTask permit();

  /** Gives it a task to run next, or with null notes that its permit has been returned. */
  void setPermit(@Nullable LaneTask task);
}
