package dev.millrace.stats;

import java.util.List;

/**
 * Hears what happens in one pool, for monitoring. It is called by several threads at a time,
 * workers among them, so it must be quick. What it throws is logged.
 *
 * <p>It is held until it is {@link #detached}. If it refers strongly to its pool, a pool that is
 * abandoned without a shutdown cannot be collected.
 */
public interface PoolObserver {
  /**
   * A sampled task starts, having waited so long.
   *
   * @param weight how many tasks it stands for; see {@link TaskTimes}
   */
  default void taskWaited(long nanos, int weight) {}

  /**
   * A sampled task has ended, having run so long.
   *
   * @param weight how many tasks it stands for
   */
  default void taskRan(long nanos, int weight) {}

  /** A task has failed. This hears every failure, and does not count as collecting it. */
  default void taskFailed(TaskFailure failure) {}

  /** Settings have changed, all in one step. Self-sizing changes none. */
  default void settingsChanged(List<SettingsChange> changes) {}

  /** The pool is terminating or was collected, or the subscription is closed. It comes once. */
  default void detached() {}
}
