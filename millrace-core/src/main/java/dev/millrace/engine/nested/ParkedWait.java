package dev.millrace.engine.nested;

import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.Worker;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A wait that the {@link WaitDetector} has found. It lasts while the parent's thread is parked. */
final class ParkedWait extends Wait {
  /** A parent that wakes this close to its last child's end is taken to have waited for it. */
  private static final long COINCIDENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

  /** The same tolerance for a parent that stayed parked through a whole stall. */
  private static final long COINCIDENCE_AFTER_STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** What lending the slot did for the parent. */
  enum Effect {
    PENDING,
    /** The parent woke when its children had ended. */
    FREED,
    /** The parent woke before its children had ended. */
    NEEDLESS,
    UNCLEAR
  }

  private final @Nullable Object blocker;
  private final long toleranceNanos;
  private final boolean lendsPermit;

  /** When the spare returned the slot, or 0. */
  private volatile long returnedAt;

  /** Set by the parent's thread, if its task ended while its child was still waiting. */
  private volatile boolean endedBeforeChild;

  /** When a scan first found the wait over, or 0. */
  private long resumedAt;

  /**
   * Creates a wait for the children that pass a test.
   *
   * @param lendsPermit whether it has lasted so long that the parent's lane may be deadlocked
   */
  ParkedWait(
      Parent parent, Predicate<QueuedTask> children, boolean afterStall, boolean lendsPermit) {
    super(parent, null, children, false);
    this.lendsPermit = lendsPermit;
    this.blocker = LockSupport.getBlocker(parent.thread);
    this.toleranceNanos = afterStall ? COINCIDENCE_AFTER_STALL_NANOS : COINCIDENCE_NANOS;
  }

  @Override
  boolean isPending() {
    return isParked(parent.thread) && LockSupport.getBlocker(parent.thread) == blocker;
  }

  @Override
  boolean needs(QueuedTask child) {
    LaneTask permit = parent.worker.permit();
    return permit == null || !permit.isOrdered() || completesStage(child);
  }

  @Override
  boolean lendsPermit(LaneTask permit) {
    return lendsPermit;
  }

  /** Returns whether a thread waits for another thread. {@code Thread.sleep} does not count. */
  static boolean isParked(Thread thread) {
    Thread.State state = thread.getState();
    return state == Thread.State.WAITING
        || (state == Thread.State.TIMED_WAITING && LockSupport.getBlocker(thread) != null);
  }

  void spareReturned() {
    returnedAt = System.nanoTime();
  }

  /** Called by the parent's thread if its task ends while its slot is lent. */
  void parentEnded() {
    Worker spare = parent.worker.innermost();
    endedBeforeChild = spare.isActive() && spare.thread.state() != Thread.State.RUNNABLE;
  }

  /** Returns the loan's effect as known so far. Only the detector's scans call it. */
  Effect effect(long now) {
    if (resumedAt == 0 && parent.currentWait() != this) {
      resumedAt = now;
    }
    boolean lent = parent.spare != null;
    long returned = returnedAt;
    if (resumedAt == 0) {
      return lent || inLine || (returned != 0 && now - returned < toleranceNanos)
          ? Effect.PENDING
          : Effect.UNCLEAR;
    }
    long earlyBy = (lent ? now : returned) - resumedAt;
    if (endedBeforeChild || ((lent || returned != 0) && earlyBy >= Maintenance.TICK_NANOS)) {
      return Effect.NEEDLESS;
    }
    if (lent) {
      return Effect.PENDING;
    }
    // On busy CPUs the spare or the scan may be late, so a larger gap proves nothing.
    return returned != 0 && earlyBy < COINCIDENCE_NANOS && -earlyBy < 2 * toleranceNanos
        ? Effect.FREED
        : Effect.UNCLEAR;
  }
}
