package dev.millrace.stats;

import java.util.List;
import java.util.function.Supplier;

/**
 * Receives one pool's events, for monitoring. It is called by several threads at a time, workers
 * among them, so it must be quick. What it throws is logged.
 *
 * <p>It is held until it is {@link #detached}. If it refers strongly to its pool, a pool that is
 * abandoned without a shutdown cannot be collected.
 */
public interface PoolObserver {
  /**
   * A sampled task starts, after {@code nanos} in the queue.
   *
   * @param weight how many tasks it stands for; see {@link TaskTimes}
   */
  default void taskWaited(long nanos, int weight) {}

  /**
   * As {@link #taskWaited(long, int)}, which it calls by default.
   *
   * @param kind gives the task's {@link KindStats#name}. It can be slow, and may hold the pool.
   */
  default void taskWaited(long nanos, int weight, Supplier<String> kind) {
    taskWaited(nanos, weight);
  }

  /**
   * A sampled task has ended, after running for {@code nanos}.
   *
   * @param weight how many tasks it stands for
   */
  default void taskRan(long nanos, int weight) {}

  /**
   * As {@link #taskRan(long, int)}, which it calls by default.
   *
   * @param kind gives the task's {@link KindStats#name}. It can be slow, and may hold the pool.
   */
  default void taskRan(long nanos, int weight, Supplier<String> kind) {
    taskRan(nanos, weight);
  }

  /** A task has failed. This is called for every failure, and does not keep it out of the log. */
  default void taskFailed(TaskFailure failure) {}

  /** Settings have changed, all in one step. Self-sizing changes none. */
  default void settingsChanged(List<SettingsChange> changes) {}

  /** The pool is terminating or was collected, or the subscription is closed. It is called once. */
  default void detached() {}
}
