package dev.millrace.agent.hooks;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** What happens in a {@code ThreadPoolExecutor}. The callers drop whatever a hook throws. */
public abstract class MillracePoolHooks {
  /** Set once, before any class is patched. */
  @SuppressWarnings("NullAway.Init")
  public static MillracePoolHooks installed;

  protected MillracePoolHooks() {}

  /** The pool's constructor is ending. That of a subclass has yet to run. */
  public abstract void poolMade(ThreadPoolExecutor pool);

  /** A task is to go to a new worker, or into a scheduler's queue. */
  public abstract void submitting(ThreadPoolExecutor pool, Runnable task);

  /**
   * A task is about to be offered to the queue. Returns what {@link #offered} needs, if anything.
   */
  protected abstract @Nullable Object offering(ThreadPoolExecutor pool, Runnable task);

  protected abstract void offered(Object offer, boolean added);

  /** The rejection handler has returned, or thrown. */
  public abstract void rejected(
      ThreadPoolExecutor pool, RejectedExecutionHandler handler, boolean threw);

  /** The calling thread becomes a worker. {@code worker} is the JDK's object for it. */
  public abstract void workerStarts(ThreadPoolExecutor pool, Object worker);

  /** The calling worker's task, if any, has returned. Returns the argument for {@link #taken}. */
  public abstract @Nullable Object taking(ThreadPoolExecutor pool);

  /** The calling worker will run this task, or end if there is none. */
  public abstract void taken(Object worker, @Nullable Runnable task);

  /** The calling worker ends, because its task threw or because there was none. */
  public abstract void workerEnds(ThreadPoolExecutor pool, @Nullable Throwable thrown);

  /** Takes the place of {@code queue.offer(task)} in {@code execute}. */
  public static boolean offer(BlockingQueue<Runnable> queue, Object task, ThreadPoolExecutor pool) {
    Object offer = null;
    try {
      offer = installed.offering(pool, (Runnable) task);
    } catch (Throwable dropped) {
      // The task goes untimed.
    }
    boolean added = false;
    try {
      added = queue.offer((Runnable) task);
      return added;
    } finally {
      try {
        if (offer != null) {
          installed.offered(offer, added);
        }
      } catch (Throwable dropped) {
        // As above.
      }
    }
  }
}
