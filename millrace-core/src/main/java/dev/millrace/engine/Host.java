package dev.millrace.engine;

import java.util.concurrent.Callable;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** The public pool as its engine sees it: the object, and its protected hooks. All is user code. */
public interface Host {
  /** Returns the pool that handlers receive and whose {@code execute} a subclass may override. */
  ThreadPoolExecutor pool();

  /** Returns whether the pool is of a user's subclass, which may override anything. */
  boolean isSubclassed();

  /** Calls the hook of this name. */
  void beforeExecute(Thread thread, Runnable task);

  /** Calls the hook of this name. */
  void afterExecute(Runnable task, @Nullable Throwable thrown);

  /** Calls the hook of this name. */
  void terminated();

  /** Calls the hook of this name. */
  <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Callable<T> task);
}
