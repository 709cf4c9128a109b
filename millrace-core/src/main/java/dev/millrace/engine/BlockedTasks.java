package dev.millrace.engine;

import dev.millrace.engine.worker.WorkerThread;
import dev.millrace.internal.timer.Advancer;
import dev.millrace.internal.timer.Advancer.Phase;
import dev.millrace.internal.wait.ParkProbe;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Decides which of a pool's running tasks a manual clock need not wait for.
 *
 * <p>A task that waits for the clock, or for a future of one of its pools, says so. Any other may
 * be about to end or may never end, and only real time can tell. It counts as blocked once it has
 * waited on one object for the clock's patience, and until it is released. One that sleeps or
 * computes needs no other thread, so it is passed over only for the sake of a time-out.
 *
 * <p>The advancing thread alone uses this class.
 */
final class BlockedTasks {
  /** Class loading or a busy machine can keep a quick task runnable for longer than it waits. */
  private static final int PATIENCES_IF_RUNNABLE = 3;

  private final Advancer clock;
  private final Map<Thread, Run> runs = new WeakHashMap<>();

  /** What has been seen of one run of a task. Times are real. */
  private static final class Run {
    final long number;
    boolean mayOutlastAdvance;
    boolean mayTimeOut;
    long interrupts;

    /** The identity of what it last waited on, or 0. A hash does not keep that reachable. */
    int waitsOn;

    long waitingSince;
    int blockedOn;

    boolean isBusy;
    long busySince;
    boolean overruns;

    /** Whether the last answer rests on {@link #waitsOn}. */
    boolean needsProbe;

    Run(long number) {
      this.number = number;
    }
  }

  BlockedTasks(Advancer clock) {
    this.clock = clock;
  }

  /**
   * Returns whether a thread's task is blocked.
   *
   * @param number tells this run from the thread's others
   * @param interrupts changes when the pool may have interrupted the task
   * @param timeoutPending whether a time-out of the pool's is waiting for the clock
   */
  boolean isBlocked(
      Thread thread, long number, long interrupts, boolean timeoutPending, Phase phase) {
    Run run = runs.get(thread);
    if (run == null || run.number != number) {
      run = new Run(number);
      runs.put(thread, run);
    }
    if (run.interrupts != interrupts) {
      run.interrupts = interrupts;
      run.isBusy = false;
      run.overruns = false;
    }
    run.mayTimeOut |= timeoutPending;
    run.mayOutlastAdvance |= timeoutPending || phase == Phase.FIRST;
    run.needsProbe = false;

    // In this order: a thread that has cleared its interrupt is no longer in the same park.
    boolean parked = !thread.isInterrupted() && isWaiting(thread);
    if (parked && clock.time.isWaiting(thread)) {
      run.isBusy = false;
      return true;
    }
    long now = System.nanoTime();
    if (hasWaitedLong(run, parked ? waitsOn(thread) : 0, now)) {
      run.isBusy = false;
      run.needsProbe = true;
      run.mayOutlastAdvance |= now - run.waitingSince >= clock.lastPatienceNanos();
      return phase != Phase.LAST || run.mayOutlastAdvance || clock.time.hasAlarm(thread);
    } else if (parked && phase == Phase.STANDING) {
      run.needsProbe = true;
      return true;
    }
    return overruns(run, thread, now);
  }

  private static boolean isWaiting(Thread thread) {
    return WorkerThread.isParked(thread) || thread.getState() == Thread.State.BLOCKED;
  }

  /** A monitor cannot be seen, but {@code notify} changes its waiter's state. It is never 0. */
  private static int waitsOn(Thread thread) {
    Object blocker = LockSupport.getBlocker(thread);
    return System.identityHashCode(blocker == null ? thread.getState() : blocker)
        | Integer.MIN_VALUE;
  }

  private boolean hasWaitedLong(Run run, int waitsOn, long now) {
    if (waitsOn != run.waitsOn) {
      run.waitsOn = waitsOn;
      run.waitingSince = now;
    } else if (waitsOn != 0 && now - run.waitingSince >= clock.patienceNanos()) {
      run.blockedOn = waitsOn;
    }
    return waitsOn != 0 && waitsOn == run.blockedOn;
  }

  private boolean overruns(Run run, Thread thread, long now) {
    if (!run.isBusy) {
      run.isBusy = true;
      run.busySince = now;
      run.overruns = false;
    }
    boolean sleeps =
        thread.getState() == Thread.State.TIMED_WAITING && LockSupport.getBlocker(thread) == null;
    long patiences = (now - run.busySince) / clock.patienceNanos();
    run.overruns |= run.mayTimeOut && patiences >= (sleeps ? 1 : PATIENCES_IF_RUNNABLE);
    return run.overruns;
  }

  /** Returns false if a thread that was taken for blocked may have just been released. */
  boolean confirm(Thread thread) {
    Run run = runs.get(thread);
    if (run == null || !run.needsProbe) {
      return true;
    }
    return ParkProbe.staysBlocked(thread) && isWaiting(thread) && waitsOn(thread) == run.waitsOn;
  }
}
