package dev.millrace.engine.config;

import dev.millrace.internal.support.NativeImage;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Gives the engine access to the public pool object and its protected hooks, which are user code.
 *
 * <p>A mocking library makes a spy by copying a pool's fields, so two objects can share one engine.
 * The engine calls the hooks of the object that most recently received a task.
 */
public abstract class PoolHooks {
  private final boolean hooksOverridden;

  // Written by constructors and submitters, and published to workers with the task.
  private Reference<ThreadPoolExecutor> weakPool;
  private boolean subclassed;

  /** Null if the engine must not keep the pool reachable. */
  private @Nullable ThreadPoolExecutor pool;

  /** Creates the hooks of a pool that is an instance of the Millrace class {@code ours}. */
  protected PoolHooks(ThreadPoolExecutor pool, Class<?> ours) {
    this.pool = pool;
    this.weakPool = new WeakReference<>(pool);
    this.subclassed = pool.getClass() != ours;
    this.hooksOverridden = declaresHooks(pool.getClass(), ours);
  }

  private static boolean declaresHooks(Class<?> type, Class<?> ours) {
    return type != ours
        && (declares(type, "beforeExecute", Thread.class, Runnable.class)
            || declares(type, "afterExecute", Runnable.class, Throwable.class)
            || declaresHooks(type.getSuperclass(), ours));
  }

  private static boolean declares(Class<?> type, String method, Class<?>... parameters) {
    try {
      return type.getDeclaredMethod(method, parameters) != null;
    } catch (NoSuchMethodException absent) {
      return NativeImage.isRunning(); // There it may only be hidden.
    } catch (LinkageError | SecurityException unknown) {
      return true; // The safe guess: it costs only the early removal of cancelled tasks.
    }
  }

  /** Drops the strong reference: the pool has terminated, or must end when it is collected. */
  public final void holdWeakly() {
    pool = null;
  }

  public final Reference<ThreadPoolExecutor> weakPool() {
    return weakPool;
  }

  /** Notes the object on which a method that submits tasks has been called. */
  public final void calledOn(ThreadPoolExecutor receiver) {
    if (receiver != pool && !weakPool.refersTo(receiver)) {
      weakPool = new WeakReference<>(receiver);
      subclassed = true;
      pool = receiver;
    }
  }

  /**
   * Returns the pool that handlers receive and whose {@code execute} a subclass may override. It is
   * for submitters, who keep the pool reachable, and for a subclass's hooks.
   */
  public final ThreadPoolExecutor pool() {
    ThreadPoolExecutor held = pool;
    ThreadPoolExecutor found = held != null ? held : weakPool.get();
    if (found == null) {
      // The submission was the very last use of a pool that has terminated.
      throw new RejectedExecutionException("The pool refused a task: it is shut down.");
    }
    return found;
  }

  /** Returns whether the pool is of a user's subclass or a spy, which may override anything. */
  public final boolean isSubclassed() {
    return subclassed;
  }

  /**
   * Returns whether {@code beforeExecute} or {@code afterExecute} is overridden. They may release
   * what {@code execute} acquired, so then even a cancelled task has to pass through them.
   */
  public final boolean overridesHooks() {
    return hooksOverridden;
  }

  // These call the pool's methods of the same names, which a subclass may override.

  public abstract void beforeExecute(Thread thread, Runnable task);

  public abstract void afterExecute(Runnable task, @Nullable Throwable thrown);

  public abstract void terminated();

  public abstract <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Callable<T> task);
}
