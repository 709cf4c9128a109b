package dev.millrace.engine.state;

import org.jspecify.annotations.Nullable;

/** Gives the packages below {@code worker} access to the pool's threads. */
public interface WorkerThreads {
  /** Returns the number of the pool's threads, spares included. */
  int threadCount();

  boolean isWorkerThread();

  /** Returns the name of the kind that a thread's task has entered and is still in, if any. */
  @Nullable String kindEnteredBy(Thread thread);

  /** If the caller is a pool thread, marks it for replacement after its current task. */
  void replaceCurrentThread();
}
