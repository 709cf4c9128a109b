package dev.millrace.stats;

import java.util.List;
import java.util.function.Supplier;

/**
 * Receives one pool's events, for monitoring. It is called by several threads at a time, workers
 * among them, so it must be quick. What it throws is logged.
 *
 * <p>It is held until it is {@link #detached}. If it refers strongly to its pool, a pool that is
 * abandoned without a shutdown cannot be garbage-collected.
 *
 * <pre>{@code
 * Subscription printFailures(ManagedPool pool) {
 *   return pool.observe(
 *       new PoolObserver() {
 *         public void taskFailed(TaskFailure failure) {
 *           System.err.println(failure.pool() + ": " + failure.cause());
 *         }
 *       });
 * }
 * }</pre>
 */
public interface PoolObserver {
  /**
   * Called when a sampled task starts.
   *
   * @param nanos how long it was queued, in nanoseconds
   * @param weight how many tasks this sample represents; see {@link TaskTimes}
   */
  default void taskWaited(long nanos, int weight) {}

  /**
   * As {@link #taskWaited(long, int)}, which it calls by default.
   *
   * @param nanos how long the task was queued, in nanoseconds
   * @param weight how many tasks this sample represents
   * @param kind gives the task's {@link KindStats#name}. It can be slow, and may keep the pool
   *     reachable.
   */
  default void taskWaited(long nanos, int weight, Supplier<String> kind) {
    taskWaited(nanos, weight);
  }

  /**
   * Called when a sampled task has ended.
   *
   * @param nanos how long it ran, in nanoseconds
   * @param weight how many tasks this sample represents; see {@link TaskTimes}
   */
  default void taskRan(long nanos, int weight) {}

  /**
   * As {@link #taskRan(long, int)}, which it calls by default.
   *
   * @param nanos how long the task ran, in nanoseconds
   * @param weight how many tasks this sample represents
   * @param kind gives the task's {@link KindStats#name}. It can be slow, and may keep the pool
   *     reachable.
   */
  default void taskRan(long nanos, int weight, Supplier<String> kind) {
    taskRan(nanos, weight);
  }

  /**
   * Called for every task that fails. This does not keep the failure out of the log.
   *
   * @param failure the task and the cause
   */
  default void taskFailed(TaskFailure failure) {}

  /**
   * Called when settings have changed. Self-sizing changes none.
   *
   * @param changes all that changed in one step
   */
  default void settingsChanged(List<SettingsChange> changes) {}

  /**
   * Called once: when the pool terminates or has been garbage-collected, or the subscription is
   * closed.
   */
  default void detached() {}
}
