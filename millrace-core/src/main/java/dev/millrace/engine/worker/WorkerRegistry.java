package dev.millrace.engine.worker;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.state.WorkerThreads;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A pool's workers and spares. Reading takes no lock; the monitor guards adding and removing. */
public final class WorkerRegistry implements WorkerThreads {
  private final RunState state;

  /** The head of a list that only grows. */
  private volatile @Nullable WorkerStats newest;

  /** Stats for reuse. The stack is intrusive, so that removing a worker allocates nothing. */
  private @Nullable WorkerStats unused;

  private volatile int size;
  private int largestSize;

  public WorkerRegistry(RunState state) {
    this.state = state;
  }

  synchronized WorkerStats add(Worker worker) {
    WorkerStats stats = unused;
    if (stats == null) {
      stats = new WorkerStats(newest);
      newest = stats;
    }
    unused = stats.nextUnused;
    stats.worker = worker;
    size++;
    return stats;
  }

  /** A worker whose thread never started does not count towards the largest size. */
  synchronized void remove(WorkerStats stats, boolean started) {
    assert size > 0;
    largestSize(started ? size : 0);
    stats.release();
    stats.nextUnused = unused;
    unused = stats;
    size--;
  }

  /** Returns the calling thread's worker, if it is one of this pool's. */
  public @Nullable Worker currentWorker() {
    return Worker.current(this);
  }

  @Override
  public boolean isWorkerThread() {
    return currentWorker() != null;
  }

  @Override
  public void replaceCurrentThread() {
    Worker worker = currentWorker();
    if (worker != null) {
      worker.markFailed();
    }
  }

  @Override
  public int threadCount() {
    return state.state() >= RunState.TIDYING ? 0 : size; // Only idle spares are left, and ending.
  }

  /** Records a size that the caller has observed, and returns the largest size so far. */
  public synchronized int largestSize(int seen) {
    largestSize = Math.max(largestSize, seen);
    return largestSize;
  }

  /** Returns how many tasks have ended on a worker as SUCCEEDED, FAILED or CANCELLED. */
  public long total(Outcome outcome) {
    long total = 0;
    for (WorkerStats stats = newest; stats != null; stats = stats.older) {
      total += stats.total(outcome);
    }
    return total;
  }

  /** Returns how many tasks have ended on a worker in any way. */
  public long completed() {
    return total(Outcome.SUCCEEDED) + total(Outcome.FAILED) + total(Outcome.CANCELLED);
  }

  /** Timestamps newly seen tasks, and returns how many workers are stuck in a hook. */
  public int tick(long now) {
    int stuck = 0;
    for (WorkerStats stats = newest; stats != null; stats = stats.older) {
      stats.noteRunning(now);
      stuck += stats.isStuckInHook() ? 1 : 0;
    }
    return stuck;
  }

  /** Returns all the stats, in use or not. */
  public List<WorkerStats> allStats() {
    List<WorkerStats> all = new ArrayList<>();
    for (WorkerStats stats = newest; stats != null; stats = stats.older) {
      all.add(stats);
    }
    return all;
  }

  /** Returns whether any worker or lent spare passes the test. */
  public boolean any(Predicate<Worker> test) {
    for (WorkerStats stats = newest; stats != null; stats = stats.older) {
      Worker worker = stats.worker;
      if (worker != null && test.test(worker)) {
        return true;
      }
    }
    return false;
  }

  public void forEach(Consumer<Worker> action) {
    any(
        worker -> {
          action.accept(worker);
          return false;
        });
  }

  public int count(Predicate<Worker> test) {
    int[] count = {0};
    forEach(worker -> count[0] += test.test(worker) ? 1 : 0);
    return count[0];
  }

  /**
   * Wakes up to this many idle workers to re-read the pool's state, and returns how many. It
   * allocates nothing.
   */
  public int wakeIdle(int atMost) {
    int left = atMost;
    for (WorkerStats stats = newest; stats != null && left > 0; stats = stats.older) {
      Worker worker = stats.worker;
      left -= worker != null && worker.thread.wakeIfWaiting() ? 1 : 0;
    }
    return atMost - left;
  }
}
