package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Comparator;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.DelayQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A task that fits in every JDK queue. Those that sort put it by due time, then by age. */
record DueTask(Runnable body, long dueNanos, long sequence) implements Runnable, Delayed {
  private static final AtomicLong SEQUENCE = new AtomicLong();

  static Runnable now(Runnable body) {
    return after(Duration.ZERO, body);
  }

  static Runnable after(Duration delay, Runnable body) {
    return new DueTask(body, System.nanoTime() + delay.toNanos(), SEQUENCE.incrementAndGet());
  }

  @SuppressWarnings("unchecked") // Tests put only DueTasks in it.
  static BlockingQueue<Runnable> queue() {
    return (BlockingQueue<Runnable>) (BlockingQueue<?>) new DelayQueue<DueTask>();
  }

  @Override
  public void run() {
    body.run();
  }

  @Override
  public long getDelay(TimeUnit unit) {
    return unit.convert(dueNanos - System.nanoTime(), NANOSECONDS);
  }

  @Override
  public int compareTo(Delayed other) {
    return Comparator.comparingLong(DueTask::dueNanos)
        .thenComparingLong(DueTask::sequence)
        .compare(this, (DueTask) other);
  }
}
