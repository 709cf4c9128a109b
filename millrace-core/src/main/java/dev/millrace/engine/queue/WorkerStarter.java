package dev.millrace.engine.queue;

/** Starts workers for queued entries outside of a submission. Neither method throws. */
public interface WorkerStarter {
  /** Starts the workers that the queued tasks need. */
  void startMissingWorkers();

  /** Starts one worker, if there are fewer than the limit. */
  boolean tryStartWorker(int limit);
}
