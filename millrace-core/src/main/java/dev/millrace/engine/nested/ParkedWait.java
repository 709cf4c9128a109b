package dev.millrace.engine.nested;

import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.lane.LaneQueue;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.Worker;
import dev.millrace.engine.worker.WorkerThread;
import java.util.concurrent.CompletableFuture;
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

  /** The lane whose permit it lends, if any. */
  final @Nullable LaneQueue lendsIn;

  /** When the spare returned the slot, or 0. */
  private volatile long returnedAt;

  /** Set by the parent's thread, if its task ended while its child was still waiting. */
  private volatile boolean endedBeforeChild;

  /** When a scan first found the wait over, or 0. */
  private long resumedAt;

  /**
   * Creates a wait for the children that pass a test.
   *
   * @param lendsIn the parent's lane, if that may be deadlocked
   */
  ParkedWait(
      Parent parent,
      Predicate<QueuedTask> children,
      boolean afterStall,
      @Nullable LaneQueue lendsIn) {
    super(parent, null, children, false);
    this.lendsIn = lendsIn;
    this.blocker = LockSupport.getBlocker(parent.thread);
    this.toleranceNanos = afterStall ? COINCIDENCE_AFTER_STALL_NANOS : COINCIDENCE_NANOS;
  }

  @Override
  boolean isPending() {
    return WorkerThread.isParked(parent.thread) && LockSupport.getBlocker(parent.thread) == blocker;
  }

  /** A join waits for a stage, and a latch or a queue hardly does. */
  @Override
  boolean needs(QueuedTask child) {
    return completesStage(child) == isJoin(blocker);
  }

  static boolean isJoin(@Nullable Object blocker) {
    return blocker != null && blocker.getClass().getNestHost() == CompletableFuture.class;
  }

  @Override
  boolean lendsPermit(LaneTask permit) {
    return lendsIn != null;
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
