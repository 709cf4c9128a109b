package dev.millrace.spi;

import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.PoolObserver;
import dev.millrace.task.TaskInspector;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;

/**
 * Sees the tasks of a {@linkplain dev.millrace.WatchedPool watched JDK pool}, which its getters do
 * not show. Millrace's Java agent has one in every pool. A probe must not refer strongly to its
 * pool, or to a task.
 */
public interface PoolProbe extends TaskInspector {
  /** {@return how many tasks have thrown, also inside a future} The count never falls. */
  long failed();

  /** {@return how many tasks the pool has refused or dropped} The count never falls. */
  long rejected();

  /**
   * Called once, when the pool is watched.
   *
   * @param observer takes the sampled times and the failures from now on, and never throws
   */
  void reportTo(PoolObserver observer);

  /**
   * {@return whether the pool's sizes may be changed} It is true by default, and should be false if
   * the pool's owner counts on one thread.
   */
  default boolean isResizable() {
    return true;
  }

  /** {@return the rules of alarms that this pool has by default, where they are not the usual} */
  default PoolSettings defaultAlarms() {
    return PoolSettings.empty();
  }

  /**
   * {@return the factory of the threads that call the pool's setters, from which new workers may
   * inherit} Without one, they are like the thread that called {@code watch}.
   */
  default Optional<ThreadFactory> setterThreads() {
    return Optional.empty();
  }
}
