package dev.millrace.engine.nested;

import dev.millrace.engine.queue.TaskQueue;
import dev.millrace.engine.task.QueuedTask;
import org.jspecify.annotations.Nullable;

/** Links a queued task to the running task that gave it to the pool. */
final class Child implements QueuedTask.Listener {
  final Parent parent;

  /**
   * Cleared when the task leaves the queue, so that a parent that runs for long does not retain it.
   * A stale value only makes a removal fail.
   */
  @Nullable QueuedTask entry;

  /** The next in the list of children that it is in. */
  @Nullable Child next;

  Child(Parent parent, QueuedTask entry) {
    this.parent = parent;
    this.entry = entry;
  }

  static @Nullable Child of(@Nullable Runnable entry) {
    return entry instanceof QueuedTask queued && queued.listener instanceof Child child
        ? child
        : null;
  }

  @Override
  public void accepted() {
    parent.add(this);
  }

  @Override
  public void leftQueue() {
    entry = null;
  }

  /** Returns whether it is still in the queue, as far as is known without a lock. */
  boolean isQueued() {
    QueuedTask queued = entry;
    return queued != null && queued.locator().container() != null;
  }

  /** Returns whether it is queued, and is not a timer whose time has yet to come. */
  boolean isDue() {
    QueuedTask queued = entry;
    return queued != null
        && isQueued()
        && (queued.future == null || queued.future.nanosUntilDue() <= 0);
  }

  /** Removes it from the queue, and returns its entry; or null if it has left already. */
  @Nullable Runnable remove(TaskQueue queue) {
    QueuedTask queued = entry;
    boolean removed = queued != null && queue.remove(queued, queued.locator());
    leftQueue();
    return removed ? queued : null;
  }
}
