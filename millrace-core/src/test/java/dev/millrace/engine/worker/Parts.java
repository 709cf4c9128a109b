package dev.millrace.engine.worker;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.state.RunState;

/** Makes the least that a test of one part needs, with no engine and no thread. */
public final class Parts {
  private Parts() {}

  public static LiveConfig config(int threads) {
    PoolConfig.Builder values =
        new PoolConfig.Builder(
            new PoolTraits("part", PoolTraits.QueueKind.WORK_QUEUE, true, false));
    values.core = threads;
    values.max = threads;
    return new LiveConfig(values.build());
  }

  /** Returns a worker that holds an entry and is never started. */
  public static Worker workerOn(Runnable entry) {
    WorkerPool pool =
        new WorkerPool(config(1), new RunState(), null, null, null, null, null, null, null, null);
    return new PooledWorker(pool, null, entry, null);
  }
}
