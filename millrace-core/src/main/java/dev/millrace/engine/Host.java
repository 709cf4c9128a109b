package dev.millrace.engine;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * The public pool as its engine sees it: the object, and its protected hooks. All is user code.
 *
 * <p>A mocking library makes a spy by copying a pool's fields, so two objects can share one engine.
 * The engine calls back the one that was last given a task.
 */
public abstract class Host {
  private final boolean hooksOverridden;

  // Written by constructors and submitters, and published to workers with the task.
  private @Nullable ThreadPoolExecutor pool;
  private boolean subclassed;

  /** Stands in for {@code pool} if the engine must not keep that reachable. */
  private @Nullable Reference<ThreadPoolExecutor> weakPool;

  /** Creates the host of a pool whose class is, or extends, the given one of ours. */
  protected Host(ThreadPoolExecutor pool, Class<?> ours) {
    this.pool = pool;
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
      return false;
    } catch (LinkageError | SecurityException unknown) {
      return true; // The safe guess: it costs only the early removal of cancelled tasks.
    }
  }

  /** Has the pool shut down once nothing but its own engine refers to it. */
  public final void shutDownWhenUnreachable() {
    weakPool = new WeakReference<>(pool);
    pool = null;
  }

  /** Notes the object on which a method that submits tasks has been called. */
  public final void calledOn(ThreadPoolExecutor receiver) {
    if (receiver != poolIfReachable()) {
      subclassed = true;
      pool = receiver;
    }
  }

  /** Returns the pool, or null if it has been collected. Such a pool has overridden nothing. */
  private @Nullable ThreadPoolExecutor poolIfReachable() {
    ThreadPoolExecutor held = pool;
    return held != null || weakPool == null ? held : weakPool.get();
  }

  /**
   * Returns the pool that handlers receive and whose {@code execute} a subclass may override. It is
   * for submitters, who keep the pool reachable.
   */
  public final ThreadPoolExecutor pool() {
    return Objects.requireNonNull(poolIfReachable());
  }

  /** Returns whether the pool is of a user's subclass or a spy, which may override anything. */
  public final boolean isSubclassed() {
    return subclassed;
  }

  /**
   * Returns whether {@code beforeExecute} or {@code afterExecute} is overridden. They may release
   * what {@code execute} acquired, so then even a cancelled task has to pass them.
   */
  final boolean overridesHooks() {
    return hooksOverridden;
  }

  /** Returns an unstarted thread for a worker, or null if the pool's factory gives none. */
  final @Nullable Thread newThread(Engine engine, Runnable worker) {
    ThreadFactory factory = subclassed ? pool().getThreadFactory() : engine.crew.threadFactory();
    Reference<ThreadPoolExecutor> weak = weakPool;
    return factory.newThread(
        weak == null ? worker : () -> PoolReaper.runWatched(worker, weak, engine));
  }

  /** Calls the hook of this name. */
  public abstract void beforeExecute(Thread thread, Runnable task);

  /** Calls the hook of this name. */
  public abstract void afterExecute(Runnable task, @Nullable Throwable thrown);

  /** Calls the hook of this name. */
  public abstract void terminated();

  /** Calls the hook of this name. */
  public abstract <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Callable<T> task);
}
