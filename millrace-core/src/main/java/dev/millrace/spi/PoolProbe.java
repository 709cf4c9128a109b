package dev.millrace.spi;

import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.PoolObserver;
import dev.millrace.task.TaskInspector;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;

/**
 * Sees the tasks of a watched pool, which its getters do not show. Millrace's Java agent has one in
 * every pool. A probe must not refer strongly to its pool, or to a task.
 */
public interface PoolProbe extends TaskInspector {
  /** Returns how many tasks have thrown, also inside a future. The count never falls. */
  long failed();

  /** Returns how many tasks the pool has refused or dropped. The count never falls. */
  long rejected();

  /**
   * Called once, when the pool is watched.
   *
   * @param observer takes the sampled times and the failures from now on, and never throws
   */
  void reportTo(PoolObserver observer);

  /** Returns false if the pool's owner counts on one thread, so that its sizes must not change. */
  default boolean isResizable() {
    return true;
  }

  /** Returns the rules of alarms that this pool has by default, where they are not the usual. */
  default PoolSettings defaultAlarms() {
    return PoolSettings.empty();
  }

  /**
   * Returns the factory of the threads that call the pool's setters, from which new workers may
   * inherit. Without one, they are like the thread that called {@code watch}.
   */
  default Optional<ThreadFactory> setterThreads() {
    return Optional.empty();
  }
}
