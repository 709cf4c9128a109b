package dev.millrace.engine.worker;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.state.WorkerThreads;
import dev.millrace.internal.support.StackGuard;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A pool's workers and spares, and the counts of the tasks that have ended on them.
 *
 * <p>A pool of virtual threads may have a million. There, only {@link #any}, {@link #forEach} and
 * {@link #count} take time in proportion, so nothing that runs for each task or tick may use them.
 */
public abstract sealed class WorkerRegistry implements WorkerThreads
    permits PooledRegistry, VirtualRegistry {
  /**
   * A task that was running a moment ago.
   *
   * @param number its {@link Worker#taskNumber}
   * @param stillRuns whether it has yet to end, and so whether the thread's stack was its own
   */
  public record Running(
      Worker worker,
      long number,
      Runnable entry,
      Thread thread,
      long ageNanos,
      BooleanSupplier stillRuns) {
    /** Returns an id for {@link #interruptRun}. It counts only if the task then still runs. */
    public @Nullable String runId() {
      return worker.runId(number);
    }
  }

  final RunState state;

  /** Written under the monitor. */
  private volatile int largestSize;

  WorkerRegistry(RunState state) {
    this.state = state;
  }

  /** Creates a worker or a spare. The caller has marked a worker with no entry as idle. */
  abstract Worker newWorker(
      WorkerPool pool, @Nullable Runnable firstEntry, Worker.@Nullable Spare spare);

  /** Returns the calling thread's worker, if it is one of this pool's. */
  public abstract @Nullable Worker currentWorker();

  /** As {@link #currentWorker}, but null unless it has taken this entry from the queue. */
  public final @Nullable Worker currentWorkerOf(Runnable entry) {
    Worker worker = currentWorker();
    return worker != null && worker.entry() == entry ? worker : null;
  }

  @Override
  public final boolean isWorkerThread() {
    return currentWorker() != null;
  }

  abstract @Nullable Worker workerOf(Thread thread);

  @Override
  public final @Nullable String kindEnteredBy(Thread thread) {
    Worker worker = workerOf(thread);
    RunningTaskAccess.Entered entered = worker == null ? null : worker.entered();
    return entered == null ? null : entered.name.kindName();
  }

  @Override
  public final void replaceCurrentThread() {
    Worker worker = currentWorker();
    if (worker != null) {
      worker.markFailed();
    }
  }

  @Override
  public final int threadCount() {
    return state.state() >= RunState.TIDYING ? 0 : size(); // Only idle spares are left, and ending.
  }

  abstract int size();

  /** Records a size that the caller has observed, and returns the largest size so far. */
  public final int largestSize(int seen) {
    if (seen > largestSize) {
      synchronized (this) {
        largestSize = Math.max(largestSize, seen);
      }
    }
    return largestSize;
  }

  /** Returns how many workers and spares have a task. */
  public abstract int activeCount();

  /** Returns how many workers the queue counts as idle. */
  public abstract int markedIdleCount();

  /** Returns how many of those must not be relied on to take a task soon. */
  abstract int unreliablyIdleCount();

  /** Returns at least the workers whose tasks are {@linkplain Worker#isFinishing finishing}. */
  abstract List<Worker> finishing();

  /** Returns how many tasks have ended on a worker as SUCCEEDED, FAILED, CANCELLED or REJECTED. */
  public abstract long total(Outcome outcome);

  /** Returns how many tasks have ended on a worker in any way. */
  public final long completed() {
    return total(Outcome.SUCCEEDED)
        + total(Outcome.FAILED)
        + total(Outcome.CANCELLED)
        + total(Outcome.REJECTED);
  }

  /** Timestamps newly seen tasks, and returns how many workers are stuck in a hook. */
  public abstract int tick(long now);

  /** Returns the running tasks, oldest first. A pool of virtual threads gives only the oldest. */
  public abstract List<Running> running();

  /** Interrupts the run with that id, and returns whether it was still under way. */
  public final boolean interruptRun(String id) {
    StackGuard.checkForSlowPath(); // The worker would wait for ever for a ticket that stays held.
    return any(worker -> worker.interruptRun(id));
  }

  /** Returns whether any worker or lent spare passes the test. */
  public abstract boolean any(Predicate<Worker> test);

  public final void forEach(Consumer<Worker> action) {
    any(
        worker -> {
          action.accept(worker);
          return false;
        });
  }

  public final int count(Predicate<Worker> test) {
    int[] count = {0};
    forEach(worker -> count[0] += test.test(worker) ? 1 : 0);
    return count[0];
  }

  /** Returns whether a worker has a task, or is looking for one. */
  public abstract boolean anyBusy();

  /** Returns whether a worker is waiting for a task. It allocates nothing. */
  public abstract boolean anyWaiting();

  /**
   * Wakes up to this many idle workers to re-read the pool's state, and returns how many. It
   * allocates nothing.
   */
  public abstract int wakeIdle(int atMost);
}
