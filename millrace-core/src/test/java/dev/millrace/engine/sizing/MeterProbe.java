package dev.millrace.engine.sizing;

import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.PooledRegistry;

/** A {@link CpuMeter} for tests in other packages. */
public final class MeterProbe {
  private final CpuMeter meter = new CpuMeter();
  private final PooledRegistry noWorkers = new PooledRegistry(new RunState());

  public void readClocks() {
    meter.nanosSinceLast(noWorkers, 0);
  }

  public boolean isCallerComputing() {
    return meter.isComputing(Thread.currentThread(), false);
  }
}
