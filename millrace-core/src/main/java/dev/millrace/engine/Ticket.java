package dev.millrace.engine;

import dev.millrace.internal.queue.Locator;
import dev.millrace.internal.support.TaskFutureAccess;
import dev.millrace.task.TaskFuture;
import org.jspecify.annotations.Nullable;

/**
 * The place in our queue of a {@link TaskFuture} that this pool did not make, so that cancelling it
 * frees its room at once. The pool's own futures keep their place themselves.
 */
class Ticket implements Locator {
  @Nullable Object container;
  int slot;

  @Override
  public void storedAt(Object container, int slot) {
    this.container = container;
    this.slot = slot;
  }

  /** Has the entry leave the queue when its future is cancelled, unless hooks must see it. */
  void watch(Engine engine, TaskFuture<?> future, Runnable entry) {
    if (engine.submissions.hooksSeeAll) {
      return;
    }
    Runnable withdraw =
        () -> {
          if (((ChannelTaskQueue) engine.queue).removeEntryOf(this, entry)) {
            engine.figures.count(Count.CANCELLED);
            engine.lifecycle.tryTerminate();
          }
        };
    TaskFutureAccess.get().whenCancelled(future, withdraw);
  }
}
