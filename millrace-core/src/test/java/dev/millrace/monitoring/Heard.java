package dev.millrace.monitoring;

import dev.millrace.ManagedPool;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.TaskFailure;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** An observer that keeps all that it hears. */
class Heard implements PoolObserver {
  record Timing(long nanos, int weight) {}

  final Queue<Timing> waits = new ConcurrentLinkedQueue<>();
  final Queue<Timing> runs = new ConcurrentLinkedQueue<>();
  final Queue<TaskFailure> failures = new ConcurrentLinkedQueue<>();
  final AtomicInteger detachments = new AtomicInteger();

  static Heard from(ManagedPool pool) {
    Heard heard = new Heard();
    pool.observe(heard);
    return heard;
  }

  @Override
  public void taskWaited(long nanos, int weight) {
    waits.add(new Timing(nanos, weight));
  }

  @Override
  public void taskRan(long nanos, int weight) {
    runs.add(new Timing(nanos, weight));
  }

  @Override
  public void taskFailed(TaskFailure failure) {
    failures.add(failure);
  }

  @Override
  public void detached() {
    detachments.incrementAndGet();
  }
}
