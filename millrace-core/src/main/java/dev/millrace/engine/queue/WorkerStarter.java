package dev.millrace.engine.queue;

/** How a queue gets workers for entries that no submitter is seeing to. Neither method throws. */
public interface WorkerStarter {
  /** Starts the workers that the queued tasks need. */
  void startMissingWorkers();

  /** Starts one worker, if there are fewer than the limit. */
  boolean tryStartWorker(int limit);
}
