package dev.millrace.engine;

import org.jspecify.annotations.Nullable;

/** A task that a running task has given to its own pool, and its place in the queue. */
final class Child extends Ticket {
  final Parent parent;

  /**
   * Set before the task is queued, and cleared by whoever takes it out. A stale value only makes a
   * removal fail.
   */
  @Nullable Envelope entry;

  /** The sibling before it, until their parent has listed both. */
  @Nullable Child older;

  Child(Parent parent) {
    this.parent = parent;
  }

  /** Returns the child that a queue entry is, if any. */
  static @Nullable Child of(@Nullable Runnable entry) {
    return entry instanceof Envelope envelope && envelope.ticket instanceof Child child
        ? child
        : null;
  }

  /** Drops all references to the task, so that a parent that runs for long does not retain it. */
  void leftQueue() {
    entry = null;
    container = null;
  }

  /** Returns whether it is still in the queue, as far as is known without a lock. */
  boolean isQueued() {
    Envelope queued = entry;
    if (queued == null) {
      return false;
    }
    PoolFuture<?> future = queued.future;
    return future == null ? container != null : future.container() != null;
  }

  /** Returns whether it is queued, and is not a timer whose time has yet to come. */
  boolean isDue() {
    Envelope queued = entry;
    return queued != null
        && isQueued()
        && (queued.future == null || queued.future.nanosUntilDue() <= 0);
  }

  /** Removes it from the queue, and returns its entry; or null if it has left already. */
  @Nullable Runnable remove(TaskQueue queue) {
    Envelope queued = entry;
    boolean removed =
        queued != null
            && (queued.future != null
                ? queue.removeEntryOf(queued.future)
                : ((ChannelTaskQueue) queue).removeEntryOf(this, queued));
    leftQueue();
    return removed ? queued : null;
  }
}
