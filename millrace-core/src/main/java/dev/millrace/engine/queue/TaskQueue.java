package dev.millrace.engine.queue;

import dev.millrace.internal.queue.Locator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A pool's queue, with the methods that take entries out of order. Whoever has removed an entry
 * must run it or end it.
 */
public interface TaskQueue extends SubmitterQueue, WorkerQueue {
  /** Removes an entry from its recorded position, if this queue supports that. */
  default boolean remove(Runnable entry, Locator place) {
    return false;
  }

  /** Removes an entry whose task equals the given one, and returns it. */
  @Nullable Runnable removeTask(Runnable task);

  /**
   * Removes the first plain entry that passes the optional test, unless idle workers will take all.
   */
  @Nullable Runnable removeOldest(@Nullable Predicate<Runnable> test);

  /** Removes the entries whose tasks are cancelled futures, and gives each to the consumer. */
  void removeCancelled(Consumer<Runnable> removed);

  /** Removes all entries, due or not, first to last. */
  void drainTo(List<Runnable> target);

  /** Gives each entry that is in no lane to an action. The traversal is weakly consistent. */
  void forEachPlain(Consumer<Runnable> action);

  /** Follows a change of the pool's settings. */
  default void settingsChanged() {}

  /** Sets the capacity without running user code. A user's queue does not support this. */
  void setCapacity(int capacity);
}
