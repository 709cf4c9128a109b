package dev.millrace.bench.timer;

import java.util.concurrent.CountDownLatch;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.BenchmarkParams;

/**
 * Cancels one timer and schedules one. Each thread owns a share of the pending timers, and replaces
 * its oldest. The delays are random, so that one is anywhere in the order of the deadlines.
 *
 * <p>Some schedulers only queue these calls for a thread of their own. A caller may run ahead of
 * that thread by two strides, so the score is a rate that the scheduler can keep up.
 */
@State(Scope.Thread)
public class Churn {
  /** Several ticks' worth, so that a scheduler that keeps up makes nobody wait. */
  private static final int STRIDE = 50_000;

  private Object[] handles = {};
  private int oldest;
  private int leftInStride = STRIDE;
  private CountDownLatch previousStride = new CountDownLatch(0);

  @Setup
  public void fill(Scheduler scheduler, BenchmarkParams run) throws InterruptedException {
    handles = new Object[scheduler.pending / run.getThreads()];
    for (int i = 0; i < handles.length; i++) {
      handles[i] = scheduler.timers.schedule(Job.EMPTY, Scheduler.distantDelayNanos());
    }
    scheduler.timers.caughtUp().await();
  }

  @Benchmark
  public void replace(Scheduler scheduler) throws InterruptedException {
    Timers timers = scheduler.timers;
    timers.cancel(handles[oldest]);
    handles[oldest] = timers.schedule(Job.EMPTY, Scheduler.distantDelayNanos());
    oldest = oldest + 1 == handles.length ? 0 : oldest + 1;
    if (--leftInStride == 0) {
      leftInStride = STRIDE;
      previousStride.await();
      previousStride = timers.caughtUp();
    }
  }
}
