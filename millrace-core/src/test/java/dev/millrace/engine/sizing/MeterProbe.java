package dev.millrace.engine.sizing;

import java.util.List;

/** A {@link CpuMeter} for tests in other packages. */
public final class MeterProbe {
  private final CpuMeter meter = new CpuMeter();

  public void readClocks() {
    meter.nanosSinceLast(List.of(), 0);
  }

  public boolean isCallerComputing() {
    return meter.isComputing(Thread.currentThread(), false);
  }
}
