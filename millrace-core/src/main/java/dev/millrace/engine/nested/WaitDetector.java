package dev.millrace.engine.nested;

import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.helper.SingleFlight;
import dev.millrace.engine.lane.LaneQueue;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.nested.ParkedWait.Effect;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.Worker;
import dev.millrace.engine.worker.WorkerThread;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds parents that wait for their queued children without telling the pool, as on a latch or
 * {@code allOf}, and lends their slots.
 *
 * <p>A parked parent could also be in a remote call, and the pool's size may be meant to cap such
 * calls. So at first a slot is lent only when the pool has <em>stalled</em>: no thread is runnable
 * and no task ends. If the parent then wakes just as its children end, parents at its level are
 * <em>trusted</em> for a while, and lend without a stall. A self-sizing pool always trusts the
 * parents on its workers.
 *
 * <p>The housekeeper's tick asks for a scan. While loans come and go, each scan schedules the next,
 * at doubling intervals. One scan runs at a time.
 */
final class WaitDetector {
  private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** The stall time of an ordered pool, where a wrong guess could overlap two tasks. */
  private static final long ORDERED_STALL_NANOS = TimeUnit.SECONDS.toNanos(3);

  /** After a loan has freed its parent, lending goes on for this long without further proof. */
  private static final long TRUST_NANOS = TimeUnit.SECONDS.toNanos(2);

  private static final long MIN_PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(50);
  private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(8);

  /** The time that scans need to see whether a chain that just got a spare needs another. */
  private static final long SETTLE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private final NestedWaits waits;
  private final SpareThreads spares;
  private final SingleFlight scans;
  private volatile long pauseNanos = MAX_PAUSE_NANOS;

  // Written by the housekeeper, and reset by a scan that lends because of a stall.
  private volatile long progressAt = System.nanoTime();
  private volatile long stallNanos;

  // Used by the housekeeper only.
  private boolean wasRunnable;
  private boolean hadParent;

  // Written by the scans. A tick also resets trustedLoans.
  private final List<ParkedWait> detected = new ArrayList<>();
  private long lentAt = System.nanoTime();
  private long servedAt = System.nanoTime();
  private volatile boolean anyDetected;
  private volatile long trustedUntil = System.nanoTime();

  /** Parents with fewer {@link Parent#loans} than this lend without a stall. */
  private volatile int trustedLoans;

  /** The lane in which such parents also lend their permits, since that has freed one. */
  private volatile @Nullable LaneQueue trustedLane;

  WaitDetector(NestedWaits waits, SpareThreads spares) {
    this.waits = waits;
    this.scans = new SingleFlight(waits.threadStarter);
    this.spares = spares;
  }

  /** One tick of the housekeeper, which must not block or run the user's code. */
  void tick(boolean progressed, long nanos, long now) {
    boolean anyParent = waits.registry.any(worker -> Parent.of(worker) != null);
    if (anyParent && waits.queue.lanes() != null) {
      waits.registry.forEach(worker -> timeWaitWithPermit(worker, nanos));
    }
    boolean runnable = anyParent && waits.registry.any(WaitDetector::isRunnable);
    // One runnable sample does not prove progress: a polling thread is runnable now and then.
    if (progressed || !anyParent || !hadParent || (runnable && wasRunnable)) {
      progressAt = now;
    }
    if (!anyDetected && now - trustedUntil > 0) {
      trustedLoans = 0;
      trustedLane = null;
    }
    wasRunnable = runnable;
    hadParent = anyParent;
    stallNanos = runnable ? 0 : now - progressAt;
    if (spares.anyInLine()
        || anyDetected
        || (anyParent && !waits.queue.isEmpty() && waits.registry.any(this::mayLend))) {
      scheduleScan(0);
    }
  }

  private static void timeWaitWithPermit(Worker worker, long nanos) {
    Parent parent = Parent.of(worker);
    if (parent != null) {
      boolean waiting = worker.permit() != null && parent.thread.getState() == Thread.State.WAITING;
      parent.waitedNanos = waiting ? parent.waitedNanos + nanos : 0;
    }
  }

  /**
   * A lane can deadlock while the rest of the pool flows. Its limit is a cap on calls, so a parent
   * lends its permit only after a long wait with no time limit, or while such loans free their
   * parents.
   */
  private boolean mayLendPermit(Parent parent) {
    LaneTask permit = parent.worker.permit();
    if (permit == null || parent.thread.getState() != Thread.State.WAITING) {
      return false;
    }
    return parent.mayGuess(parent.waitedNanos)
        || (permit.lane == trustedLane && !permit.isOrdered() && parent.loans < trustedLoans);
  }

  private static boolean isRunnable(Worker worker) {
    return worker.thread.state() == Thread.State.RUNNABLE && Parent.waitOf(worker) == null;
  }

  private boolean mayLend(Worker worker) {
    Parent parent = Parent.of(worker);
    return parent != null
        && parent.spare == null
        && parent.loans < Worker.MAX_LOANS
        && (parent.announced != null
            || stallNanos >= STALL_NANOS
            || mayLendPermit(parent)
            || (isTrusted(parent) && WorkerThread.isParked(parent.thread)));
  }

  private boolean isTrusted(Parent parent) {
    return (parent.loans == 0 && waits.config.get().autoSize) || parent.loans < trustedLoans;
  }

  void spareReturned(Parent parent) {
    ParkedWait wait = parent.detected;
    if (wait != null) {
      wait.spareReturned();
      pauseNanos = MIN_PAUSE_NANOS;
      scheduleScan(MIN_PAUSE_NANOS);
    }
  }

  private void scheduleScan(long delayNanos) {
    scans.request(delayNanos, this::scan, this::scheduleNextScan);
  }

  private void scheduleNextScan() {
    long pause = pauseNanos;
    if (pause < MAX_PAUSE_NANOS && !waits.state.isStopped()) {
      pauseNanos = 2 * pause;
      scheduleScan(pause);
    }
  }

  private void scan() {
    long now = System.nanoTime();
    detected.removeIf(wait -> isSettled(wait, now));
    long stall = stallNanos;
    boolean deadlocked = stall >= STALL_NANOS && !waits.registry.any(WaitDetector::mayProgress);
    List<Wait> lending = new ArrayList<>();
    if (waits.queue.hasDue() || (waits.queue.lanes() != null && !waits.queue.isEmpty())) {
      // Collect first and lend afterwards, or a new spare would be taken for part of the stall.
      waits.registry.forEach(
          worker -> {
            Parent parent = Parent.of(worker);
            Wait wait = parent != null && mayLend(worker) ? waitOf(parent, stall) : null;
            if (wait != null && deadlocked) {
              wait.poolIsDeadlocked = true;
            }
            if (wait != null && !wait.inLine && wait.hasWork()) {
              lending.add(wait);
            }
          });
    }
    anyDetected = !detected.isEmpty();
    if (stall >= STALL_NANOS && !lending.isEmpty()) {
      progressAt = now;
      stallNanos = 0;
    }
    lending.forEach(spares::lend);
    spares.promoteIfDeepestAreBlocked(now);
    spares.serveAnnounced();
    lentAt = lending.isEmpty() ? lentAt : now;
    // Serve one wait at a time, or the chains would split the spares and none could finish.
    if ((now - lentAt >= SETTLE_NANOS || now - servedAt >= Maintenance.TICK_NANOS)
        && spares.serveDeepest(true)) {
      lentAt = now;
      servedAt = now;
      pauseNanos = MIN_PAUSE_NANOS;
    }
  }

  private static boolean mayProgress(Worker worker) {
    Thread thread = worker.thread.get();
    return thread != null
        && Parent.waitOf(worker) == null
        && !WorkerThread.isParked(thread)
        && thread.getState() != Thread.State.BLOCKED;
  }

  private @Nullable Wait waitOf(Parent parent, long stall) {
    return parent.announced == null && parent.detected == null
        ? detect(parent, stall)
        : parent.currentWait();
  }

  /** Returns a new wait for a parent that has been parked for some time and has a child queued. */
  private @Nullable Wait detect(Parent parent, long stall) {
    boolean wasParked = parent.wasParked;
    parent.wasParked = WorkerThread.isParked(parent.thread);
    boolean keepsOrder = waits.keepsOrder;
    boolean waitsLong =
        stall >= (keepsOrder ? ORDERED_STALL_NANOS : STALL_NANOS)
            || (wasParked && isTrusted(parent));
    LaneTask permit = parent.worker.permit();
    LaneQueue lendsIn = permit != null && wasParked && mayLendPermit(parent) ? permit.lane : null;
    if (!parent.wasParked
        || !(waitsLong || lendsIn != null)
        || (keepsOrder && !isJoining(parent.thread))) {
      return null;
    }
    Predicate<QueuedTask> children =
        !waitsLong
            ? child -> child.lane != null
            : keepsOrder ? Wait::completesStage : Wait.ANY_CHILD;
    boolean afterStall = Math.max(stall, parent.waitedNanos) >= STALL_NANOS;
    ParkedWait wait = new ParkedWait(parent, children, afterStall, lendsIn);
    if (!wait.isPending() || !wait.hasWork()) {
      return null;
    }
    detected.add(wait);
    parent.detected = wait;
    pauseNanos = MIN_PAUSE_NANOS;
    return wait;
  }

  /**
   * A wrong guess could run two tasks of an ordered pool at once. So there the parent must be in an
   * untimed wait for a CompletableFuture, and a child must be about to complete one.
   */
  private static boolean isJoining(Thread thread) {
    return thread.getState() == Thread.State.WAITING
        && ParkedWait.isJoin(LockSupport.getBlocker(thread));
  }

  /** If a loan's effect is known, adjusts the trust, clears the wait and returns true. */
  private boolean isSettled(ParkedWait wait, long now) {
    // Not a switch, for which javac adds a class with a static initializer.
    Effect effect = wait.effect(now);
    if (effect == Effect.PENDING) {
      return false;
    } else if (effect == Effect.FREED) {
      trustedUntil = now + TRUST_NANOS;
      trustedLane = wait.lendsIn != null ? wait.lendsIn : trustedLane;
      trustedLoans = Math.max(trustedLoans, wait.parent.loans + 1);
    } else if (effect == Effect.NEEDLESS) {
      trustedLoans = Math.min(trustedLoans, wait.parent.loans);
    } else if (now - trustedUntil > 0) {
      trustedLoans = 0;
    }
    wait.parent.detected = null;
    spares.leaveLine(wait);
    return true;
  }
}
