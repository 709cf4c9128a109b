package dev.millrace.engine.queue;

/** Starts workers for queued entries on behalf of no submitter. Neither method throws. */
public interface WorkerStarter {
  /** Starts the workers that the queued tasks need. */
  void startMissingWorkers();

  /** Starts one worker, if there are fewer than the limit. */
  boolean tryStartWorker(int limit);
}
