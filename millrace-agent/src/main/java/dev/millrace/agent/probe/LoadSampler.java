package dev.millrace.agent.probe;

import dev.millrace.engine.sizing.CpuMeter;
import dev.millrace.engine.sizing.RecentWork;
import dev.millrace.internal.sizing.Window;
import dev.millrace.stats.SizingAdvice;
import java.util.List;

/** Adds up what the ticks see of a pool's workers, for its sizing advice. The monitor guards it. */
final class LoadSampler {
  /** A longer gap between two ticks is a pause of the whole process. */
  private static final long PAUSE_NANOS = 500_000_000;

  private final RecentWork work = new RecentWork();
  private final CpuMeter meter = new CpuMeter();

  // As of the last tick.
  private long sampledAt = System.nanoTime();
  private long completedBefore;
  private long failedBefore;

  /** Whether the CPU clocks have been read since the pool last rested. */
  private boolean hasBaseline;

  /** Takes the sample of one tick. The counts are totals. */
  synchronized void sample(
      long now,
      Workers workers,
      List<WorkerSlot.Run> running,
      long completed,
      long failed,
      boolean backlogged) {
    double seconds = (now - sampledAt) / 1e9;
    boolean paused = now - sampledAt > PAUSE_NANOS;
    long ended = completed - completedBefore;
    long threw = Math.min(failed - failedBefore, ended);
    sampledAt = now;
    completedBefore = completed;
    failedBefore = failed;
    if (paused || (running.isEmpty() && ended == 0)) {
      hasBaseline &= !paused;
      return;
    }
    int computing = 0;
    for (int i = 0; i < running.size(); i++) {
      boolean computes = meter.isComputing(running.get(i).worker().thread, false);
      computing += computes ? 1 : 0;
      if (i < RecentWork.MAX_TYPED) {
        work.sawTask(running.get(i).code(), computes);
      }
    }
    double cpuSeconds = 0;
    if (!hasBaseline || work.endsPeriod(seconds)) {
      long nanos =
          meter.nanosSinceLast(workers.alive().stream().map(slot -> slot.thread).toList(), now);
      cpuSeconds = hasBaseline ? nanos / 1e9 : 0;
      hasBaseline = true;
    }
    if (meter.lacksClocks()) {
      cpuSeconds = Math.min(computing, cpus()) * seconds;
    }
    work.add(
        new Window(
            seconds,
            ended,
            threw,
            cpuSeconds,
            running.size() * seconds,
            computing * seconds,
            backlogged ? seconds : 0));
  }

  synchronized SizingAdvice advice(String pool, int limit, int size) {
    return work.advice(pool, limit, size, cpus());
  }

  private static int cpus() {
    return Runtime.getRuntime().availableProcessors();
  }
}
