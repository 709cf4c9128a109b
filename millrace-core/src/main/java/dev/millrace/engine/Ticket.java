package dev.millrace.engine;

import dev.millrace.internal.queue.Locator;
import dev.millrace.task.TaskFuture;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/**
 * The place in our queue of a {@link TaskFuture} that this pool did not make, so that cancelling it
 * frees its room at once. The pool's own futures keep their place themselves.
 */
class Ticket implements Locator {
  // Code of the same module may do this, and it keeps the method out of the public surface.
  private static final MethodHandle WHEN_CANCELLED;

  static {
    try {
      WHEN_CANCELLED =
          MethodHandles.privateLookupIn(TaskFuture.class, MethodHandles.lookup())
              .findVirtual(
                  TaskFuture.class,
                  "whenCancelled",
                  MethodType.methodType(void.class, Runnable.class));
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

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
    try {
      WHEN_CANCELLED.invoke(future, withdraw);
    } catch (Throwable e) {
      throw new IllegalStateException("Could not watch a future", e);
    }
  }
}
