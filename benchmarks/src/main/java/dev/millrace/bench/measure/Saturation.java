package dev.millrace.bench.measure;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.bench.measure.Trace.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Keeps a pool's queue from running empty, and records what the pool gets done. */
public final class Saturation {
  /** Each of these submits itself again, so no submitter takes CPU time from the workers. */
  private static final int TASKS = 1_000;

  private final ExecutorService pool;
  private final LongAdder completed = new LongAdder();
  private final AtomicInteger busy = new AtomicInteger();
  private final AtomicInteger peak = new AtomicInteger();
  private volatile Work work = Work.EMPTY;
  private volatile boolean stopped;
  private volatile @Nullable Exception failure;

  public Saturation(ExecutorService pool) {
    this.pool = pool;
  }

  /** Loads the pool. The tasks that are left at the end do nothing. */
  public Trace record(List<Work> phases, double seconds) throws InterruptedException {
    work = phases.get(0);
    Thread feeder = new Thread(this::feed);
    feeder.setDaemon(true);
    List<Slot> slots = new ArrayList<>();
    long start = System.nanoTime();
    long before = start;
    long completedBefore = 0;
    feeder.start();
    for (Work phase : phases) {
      work = phase;
      for (int i = 0; i < Math.round(seconds * Trace.SLOTS_PER_SECOND); i++) {
        Work.sleepUntil(start + SECONDS.toNanos(slots.size() + 1L) / Trace.SLOTS_PER_SECOND);
        long now = System.nanoTime();
        long done = completed.sum() - completedBefore;
        slots.add(new Slot((now - before) / 1e9, done, busy.get(), peak.getAndSet(busy.get())));
        before = now;
        completedBefore += done;
      }
    }
    Exception failed = failure;
    stopped = true;
    feeder.join();
    if (failed != null) {
      throw new IllegalStateException("A task failed", failed);
    }
    return new Trace(slots);
  }

  @SuppressWarnings("ReferenceEquality") // A marker.
  private void feed() {
    try {
      boolean empty = work == Work.EMPTY;
      Runnable task = empty ? completed::increment : this::runAndResubmit;
      for (long fed = 0; !stopped && (empty || fed < TASKS); fed++) {
        Dirigiste.put(pool, task);
      }
    } catch (InterruptedException | RejectedExecutionException e) {
      failure = e;
    }
  }

  private void runAndResubmit() {
    if (stopped) {
      return;
    }
    peak.accumulateAndGet(busy.incrementAndGet(), Math::max);
    try {
      work.perform();
      completed.increment();
      pool.execute(this::runAndResubmit);
    } catch (Exception e) {
      failure = e; // Expected once the run has been stopped, and not looked at then.
    } finally {
      busy.decrementAndGet();
    }
  }
}
