package dev.millrace.bench.timer;

import dev.millrace.bench.measure.Heap;
import dev.millrace.bench.measure.Readings;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The heap that a pending timer takes, with its handle and without its task. One shot a fork. */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
public class PendingMemory {
  @Param("false")
  boolean callable;

  private Object[] handles = {};

  @Benchmark
  public void perTimer(Scheduler scheduler, Readings readings) throws InterruptedException {
    Timers timers = scheduler.timers;
    handles = new Object[scheduler.pending];
    long before = Heap.retainedBytes();
    for (int i = 0; i < handles.length; i++) {
      long delayNanos = Scheduler.distantDelayNanos();
      handles[i] =
          callable
              ? timers.scheduleCallable(Job.EMPTY, delayNanos)
              : timers.schedule(Job.EMPTY, delayNanos);
    }
    timers.caughtUp().await();
    readings.bytes = (double) (Heap.retainedBytes() - before) / handles.length;
  }
}
