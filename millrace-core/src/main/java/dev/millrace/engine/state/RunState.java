package dev.millrace.engine.state;

import dev.millrace.internal.support.StackGuard;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.function.IntSupplier;

/**
 * A pool's run state and its number of workers, in one atomic word, so that no worker can be added
 * to a pool that has stopped and no pool can terminate while a worker is being added.
 *
 * <pre>
 * RUNNING    to SHUTDOWN     shutdown()
 * RUNNING    to STOP         shutdownNow()
 * SHUTDOWN   to STOP         shutdownNow()
 * SHUTDOWN   to TIDYING      no workers, and the queue is empty
 * STOP       to TIDYING      no workers
 * TIDYING    to TERMINATED   terminated() has returned
 * </pre>
 *
 * <p>The word also counts the workers that are <em>in transition</em>: counted here and idle, but
 * perhaps not counted as idle by the queue. A new worker is in transition until the queue counts
 * it. A retiring worker is in transition until it knows whether a submitter relies on it, in which
 * case it stays. During those few instructions, a full queue does not prove that the pool is full.
 */
public final class RunState {
  public static final int RUNNING = 0;
  public static final int SHUTDOWN = 1;
  public static final int STOP = 2;
  public static final int TIDYING = 3;
  public static final int TERMINATED = 4;

  private static final int TRANSITION_SHIFT = 30;
  private static final int STATE_SHIFT = 60;
  private static final int COUNT_MASK = (1 << TRANSITION_SHIFT) - 1;
  private static final long ONE_IN_TRANSITION = 1L << TRANSITION_SHIFT;

  /** Not a VarHandle, whose first use at each call site allocates. */
  private static final AtomicLongFieldUpdater<RunState> WORD =
      AtomicLongFieldUpdater.newUpdater(RunState.class, "word");

  private volatile long word;

  public long word() {
    return word;
  }

  public static int stateOf(long word) {
    return (int) (word >>> STATE_SHIFT);
  }

  public static int workersOf(long word) {
    return (int) word & COUNT_MASK;
  }

  /** Returns the workers that are not in transition. */
  public static int settledOf(long word) {
    return workersOf(word) - ((int) (word >>> TRANSITION_SHIFT) & COUNT_MASK);
  }

  public int state() {
    return stateOf(word());
  }

  public int workers() {
    return workersOf(word());
  }

  public boolean isRunning() {
    return state() == RUNNING;
  }

  /** Returns whether queued tasks must no longer be started. */
  public boolean isStopped() {
    return state() >= STOP;
  }

  public boolean isTerminated() {
    return state() == TERMINATED;
  }

  /** Advances to the given state, unless the pool has already reached or passed it. */
  public void advanceTo(int state) {
    long seen = word;
    while (stateOf(seen) < state && !WORD.compareAndSet(this, seen, withState(seen, state))) {
      seen = word;
    }
  }

  /** Moves to TIDYING if nothing has changed since {@code seen}. */
  public boolean tryStartTidying(long seen) {
    assert workersOf(seen) == 0 && stateOf(seen) != RUNNING;
    return WORD.compareAndSet(this, seen, withState(seen, TIDYING));
  }

  /**
   * Increments the worker count, if it is below the limit and the pool has not stopped. A worker
   * that starts idle is in transition until {@link #finishStarting}.
   *
   * @param virtual whether its thread will be virtual, and so takes little stack to start
   */
  public boolean tryAddWorker(IntSupplier currentLimit, boolean idle, boolean virtual) {
    while (true) {
      long seen = word();
      // Read after the count, or a worker could replace one that a lowered limit has just retired.
      int limit = currentLimit.getAsInt();
      if (stateOf(seen) >= STOP) {
        return false;
      }
      if (workersOf(seen) < Math.min(limit, COUNT_MASK)) {
        // The caller must start the worker or undo the count.
        if (virtual) {
          StackGuard.checkForSection();
        } else {
          StackGuard.checkForSlowPath();
        }
        if (WORD.compareAndSet(this, seen, seen + 1 + (idle ? ONE_IN_TRANSITION : 0))) {
          return true;
        }
      } else if (settledOf(seen) < Math.min(limit, workersOf(seen))) {
        Thread.yield(); // The worker in transition will either retire or be idle.
      } else {
        return false;
      }
    }
  }

  public void finishStarting() {
    WORD.getAndAdd(this, -ONE_IN_TRANSITION);
  }

  public void removeWorker() {
    long before = WORD.getAndAdd(this, -1L);
    assert workersOf(before) > 0;
  }

  /** Counts the caller as retiring, if more than {@code keep} others would still stay. */
  public boolean tryBeginRetiring(int keep) {
    while (true) {
      long seen = word();
      if (settledOf(seen) <= keep) {
        return false;
      }
      if (WORD.compareAndSet(this, seen, seen + ONE_IN_TRANSITION)) {
        return true;
      }
    }
  }

  /** Returns the number of workers before this step. */
  public int finishRetiring(boolean retired) {
    return workersOf(WORD.getAndAdd(this, retired ? -ONE_IN_TRANSITION - 1 : -ONE_IN_TRANSITION));
  }

  private static long withState(long word, int state) {
    return (word & ((1L << STATE_SHIFT) - 1)) | ((long) state << STATE_SHIFT);
  }
}
