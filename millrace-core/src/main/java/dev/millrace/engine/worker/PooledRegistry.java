package dev.millrace.engine.worker;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.RunState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The registry of {@link PooledWorker}s. Reading takes no lock; the monitor guards adding and
 * removing.
 */
public final class PooledRegistry extends WorkerRegistry {
  /** The head of a list that only grows. */
  private volatile @Nullable WorkerStats newest;

  /** Stats for reuse. The stack is intrusive, so that removing a worker allocates nothing. */
  private @Nullable WorkerStats unused;

  private volatile int size;

  /** Whether a user's factory has made a thread. A worker that must see this has set it itself. */
  boolean hasUsersThreads;

  public PooledRegistry(RunState state) {
    super(state);
  }

  @Override
  Worker newWorker(WorkerPool pool, @Nullable Runnable firstEntry, Worker.@Nullable Spare spare) {
    return new PooledWorker(pool, this, firstEntry, spare);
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

  @Override
  public @Nullable Worker currentWorker() {
    return PooledWorker.current(this);
  }

  @Override
  @Nullable Worker workerOf(Thread thread) {
    for (WorkerStats stats = newest; stats != null; stats = stats.older) {
      Worker worker = stats.worker;
      if (worker != null && worker.thread.get() == thread) {
        return worker;
      }
    }
    return null;
  }

  @Override
  public boolean anyBusy() {
    return any(worker -> !worker.thread.isWaiting());
  }

  @Override
  int size() {
    return size;
  }

  @Override
  public int activeCount() {
    return count(Worker::isActive);
  }

  @Override
  public int markedIdleCount() {
    return count(Worker::isMarkedIdle);
  }

  /**
   * A thread is dear, so one that is in a hook is relied on until a {@link #tick} finds it stuck.
   */
  @Override
  int unreliablyIdleCount() {
    return 0;
  }

  @Override
  List<Worker> finishing() {
    List<Worker> all = new ArrayList<>();
    forEach(all::add);
    return all;
  }

  @Override
  public long total(Outcome outcome) {
    long total = 0;
    for (WorkerStats stats = newest; stats != null; stats = stats.older) {
      total += stats.total(outcome);
    }
    return total;
  }

  @Override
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

  @Override
  public List<Running> running() {
    List<Running> tasks = new ArrayList<>();
    long now = System.nanoTime();
    for (WorkerStats stats : allStats()) {
      long number = stats.completed();
      Worker worker = stats.worker;
      Runnable entry = worker == null ? null : worker.entry();
      Thread thread = worker == null ? null : worker.thread.get();
      if (worker != null && entry != null && thread != null) {
        tasks.add(
            new Running(
                worker,
                number,
                entry,
                thread,
                stats.ageNanos(number, now),
                () -> stats.completed() == number));
      }
    }
    tasks.sort(Comparator.comparingLong(Running::ageNanos).reversed());
    return tasks;
  }

  @Override
  public boolean any(Predicate<Worker> test) {
    for (WorkerStats stats = newest; stats != null; stats = stats.older) {
      Worker worker = stats.worker;
      if (worker != null && test.test(worker)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean anyWaiting() {
    for (WorkerStats stats = newest; stats != null; stats = stats.older) {
      Worker worker = stats.worker;
      if (worker != null && worker.thread.isWaiting()) {
        return true;
      }
    }
    return false;
  }

  @Override
  public int wakeIdle(int atMost) {
    int left = atMost;
    for (WorkerStats stats = newest; stats != null && left > 0; stats = stats.older) {
      Worker worker = stats.worker;
      left -= worker != null && worker.thread.wakeIfWaiting() ? 1 : 0;
    }
    return atMost - left;
  }
}
