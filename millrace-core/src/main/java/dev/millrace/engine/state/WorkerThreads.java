package dev.millrace.engine.state;

/** What the packages below the workers need of them. */
public interface WorkerThreads {
  /** Returns the number of the pool's threads, spares included. */
  int threadCount();

  boolean isWorkerThread();

  /** If the calling thread is one of the pool's, has it replaced after its current task. */
  void replaceCurrentThread();
}
