package dev.millrace.internal.queue;

import org.jspecify.annotations.Nullable;

/**
 * One call of a custom rejection handler. It notices whether the handler puts its task back into
 * the same pool, where the task will get its outcome. It is confined to the submitter's thread.
 */
public final class HandlerCall implements AutoCloseable {
  private static final ThreadLocal<@Nullable HandlerCall> CURRENT = new ThreadLocal<>();

  /** Lets most programs skip the thread-local. Plain, as a thread needs only its own write. */
  private static boolean everUsed;

  private final Object queue;
  private final Object task;
  private final @Nullable HandlerCall outer = CURRENT.get();
  private boolean putBack;

  /** Begins a call by the pool that has this queue. */
  @SuppressWarnings("StaticAssignmentInConstructor") // It only ever becomes true.
  public HandlerCall(Object queue, Object task) {
    this.task = task;
    this.queue = queue;
    if (!everUsed) {
      everUsed = true;
    }
    CURRENT.set(this);
  }

  /** Notes that the calling thread has added a task to the queue, or given one to its pool. */
  public static void taskArrived(Object queue, Object task) {
    HandlerCall call = everUsed ? CURRENT.get() : null;
    if (call != null && call.queue == queue && call.task == task) {
      call.putBack = true;
    }
  }

  /** Returns whether the handler has put its task back. */
  public boolean hasPutBack() {
    return putBack;
  }

  @Override
  public void close() {
    CURRENT.set(outer);
  }
}
