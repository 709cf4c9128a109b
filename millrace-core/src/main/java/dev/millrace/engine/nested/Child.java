package dev.millrace.engine.nested;

import dev.millrace.engine.queue.TaskQueue;
import dev.millrace.engine.task.QueuedTask;
import org.jspecify.annotations.Nullable;

/** Links a queued task to the running task that submitted it. */
final class Child implements QueuedTask.Listener {
  final Parent parent;

  /**
   * Cleared when the task leaves the queue, so that a long-running parent does not retain it. A
   * stale value only makes a removal fail.
   */
  @Nullable QueuedTask entry;

  /** The next node in a parent's list of children. */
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

  /** Returns whether the task is still queued. The answer may be stale, as it takes no lock. */
  boolean isQueued() {
    QueuedTask queued = entry;
    return queued != null && queued.locator().container() != null;
  }

  /** Returns whether the task is queued and, if it is a timer, due. */
  boolean isDue() {
    QueuedTask queued = entry;
    return queued != null
        && isQueued()
        && (queued.future == null || queued.future.nanosUntilDue() <= 0);
  }

  /** Removes the task from the queue and returns its entry, or null if it has left already. */
  @Nullable Runnable remove(TaskQueue queue) {
    QueuedTask queued = entry;
    boolean removed = queued != null && queue.remove(queued, queued.locator());
    if (removed || queued == null || queued.lane == null) {
      leftQueue(); // Otherwise it has just moved to the lane of its kind.
    }
    return removed ? queued : null;
  }
}
