package dev.millrace.engine.state;

/** Gives the packages below {@code worker} access to the pool's threads. */
public interface WorkerThreads {
  /** Returns the number of the pool's threads, spares included. */
  int threadCount();

  boolean isWorkerThread();

  /** If the caller is a pool thread, marks it for replacement after its current task. */
  void replaceCurrentThread();
}
