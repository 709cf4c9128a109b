package dev.millrace.engine.state;

import dev.millrace.internal.support.StackGuard;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.function.IntSupplier;

/**
 * A pool's run state and its number of workers, in one atomic word, so that no worker can be added
 * to a pool that has stopped and no pool can terminate under a new worker.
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
 * <p>The word also counts the workers that are <em>in transit</em>: counted here, idle, and yet
 * perhaps unknown to the queue. One that <em>arrives</em> is about to tell the queue. One that
 * <em>leaves</em> means to retire, but stays if a submitter turns out to have counted on it. Either
 * lasts a few instructions, in which a full queue does not prove a full pool.
 */
public final class RunState {
  public static final int RUNNING = 0;
  public static final int SHUTDOWN = 1;
  public static final int STOP = 2;
  public static final int TIDYING = 3;
  public static final int TERMINATED = 4;

  private static final int TRANSIT_SHIFT = 30;
  private static final int STATE_SHIFT = 60;
  private static final int COUNT_MASK = (1 << TRANSIT_SHIFT) - 1;
  private static final long ONE_IN_TRANSIT = 1L << TRANSIT_SHIFT;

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

  /** Returns the workers that are not in transit. */
  public static int settledOf(long word) {
    return workersOf(word) - ((int) (word >>> TRANSIT_SHIFT) & COUNT_MASK);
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

  /** Moves on to the given state, unless the pool is there or further already. */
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
   * Counts one more worker, if there are fewer than the limit and the state allows it. An idle one
   * is in transit until {@link #finishArriving}.
   */
  public boolean tryAddWorker(IntSupplier currentLimit, int latestState, boolean idle) {
    while (true) {
      long seen = word();
      // Read after the count, or a worker could replace one that a lowered limit has just retired.
      int limit = currentLimit.getAsInt();
      if (stateOf(seen) > latestState) {
        return false;
      }
      if (workersOf(seen) < Math.min(limit, COUNT_MASK)) {
        StackGuard.checkForSlowPath(); // The caller has to start that worker, or to uncount it.
        if (WORD.compareAndSet(this, seen, seen + 1 + (idle ? ONE_IN_TRANSIT : 0))) {
          return true;
        }
      } else if (settledOf(seen) < Math.min(limit, workersOf(seen))) {
        Thread.yield(); // The worker in transit will either leave or be idle.
      } else {
        return false;
      }
    }
  }

  public void finishArriving() {
    WORD.getAndAdd(this, -ONE_IN_TRANSIT);
  }

  public void removeWorker() {
    long before = WORD.getAndAdd(this, -1L);
    assert workersOf(before) > 0;
  }

  /** Counts the caller as leaving, if more than {@code keep} others would still stay. */
  public boolean tryStartLeaving(int keep) {
    while (true) {
      long seen = word();
      if (settledOf(seen) <= keep) {
        return false;
      }
      if (WORD.compareAndSet(this, seen, seen + ONE_IN_TRANSIT)) {
        return true;
      }
    }
  }

  public void finishLeaving(boolean left) {
    WORD.getAndAdd(this, left ? -ONE_IN_TRANSIT - 1 : -ONE_IN_TRANSIT);
  }

  private static long withState(long word, int state) {
    return (word & ((1L << STATE_SHIFT) - 1)) | ((long) state << STATE_SHIFT);
  }
}
