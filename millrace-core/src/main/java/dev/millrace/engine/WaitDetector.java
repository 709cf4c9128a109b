package dev.millrace.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Finds the parents that wait for their queued children in a way that the pool is not told of, as
 * on a latch or {@code allOf}, and has their slots lent.
 *
 * <p>A parked parent may as well be in a remote call, and a fixed size may be a cap on such calls.
 * So a pool of a fixed size lends only once it has stalled, and from then on for as long as most
 * parents wake up just when their children have ended.
 *
 * <p>The housekeeper's tick asks for a look. While loans come and go, each look schedules the next,
 * at doubling intervals. One look runs at a time.
 */
final class WaitDetector {
  private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long MIN_PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(50);
  private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(8);

  /** A parent that wakes this close to the end of its last child was waiting for it. */
  private static final long COINCIDENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

  private static final int MAX_CREDIT = 8;

  private final Engine engine;
  private final SpareThreads spares;
  private final AtomicBoolean lookScheduled = new AtomicBoolean();
  private volatile long pauseNanos = MAX_PAUSE_NANOS;

  // Written by the housekeeper.
  private volatile boolean stalled;
  private long movedAt = System.nanoTime();
  private boolean wasRunnable;

  // Written by the looks.
  private final List<ParkedWait> waits = new ArrayList<>();
  private volatile boolean anyWaits;

  /** Rises with each loan that freed its parent, and falls with each that did not. */
  private volatile int credit;

  /** One stay of a parent in {@code park} or {@code Object.wait}. */
  private static final class ParkedWait extends Wait {
    volatile long returnedAt;
    long resumedAt;

    ParkedWait(Parent parent, @Nullable Object blocker, boolean keepsOrder) {
      super(
          parent,
          null,
          keepsOrder ? WaitDetector::completesStage : ANY_CHILD,
          () -> isParked(parent.thread) && LockSupport.getBlocker(parent.thread) == blocker);
    }
  }

  WaitDetector(Engine engine, SpareThreads spares) {
    this.engine = engine;
    this.spares = spares;
  }

  /** One tick of the housekeeper, which must not block or run the user's code. */
  void tick(boolean progressed, long now) {
    if (!engine.safeChoices) {
      return;
    }
    boolean anyInLine = spares.tick();
    boolean anyParent = engine.roster.any(worker -> worker.parent() != null);
    boolean runnable = anyParent && engine.roster.any(WaitDetector::isRunnable);
    // One sighting is no proof of work: a thread that polls is runnable now and then.
    if (progressed || !anyParent || (runnable && wasRunnable)) {
      movedAt = now;
    }
    wasRunnable = runnable;
    stalled = !runnable && now - movedAt >= STALL_NANOS;
    if (anyInLine || anyWaits || (anyParent && !engine.queue.isEmpty() && anyMayLend())) {
      scheduleLook(0);
    }
  }

  private static boolean isRunnable(Worker worker) {
    Thread thread = worker.thread.get();
    return thread != null && thread.getState() == Thread.State.RUNNABLE && !worker.isInWait();
  }

  private boolean anyMayLend() {
    boolean lendsUnasked = stalled || lendsAtOnce();
    return engine.roster.any(
        worker -> {
          Parent parent = worker.parent();
          return parent != null
              && parent.spare == null
              && (parent.announced != null || (lendsUnasked && isParked(parent.thread)));
        });
  }

  private boolean lendsAtOnce() {
    return credit > 0 || engine.sizer.sizesItself();
  }

  /** A sleep waits for no task, and a thread that is BLOCKED waits for one that is running. */
  private static boolean isParked(Thread thread) {
    Thread.State state = thread.getState();
    return state == Thread.State.WAITING
        || (state == Thread.State.TIMED_WAITING && LockSupport.getBlocker(thread) != null);
  }

  /** Notes that a spare has returned a parent's slot. */
  void spareReturned(Parent parent) {
    if (parent.detected instanceof ParkedWait wait) {
      wait.returnedAt = System.nanoTime();
      pauseNanos = MIN_PAUSE_NANOS;
      scheduleLook(MIN_PAUSE_NANOS);
    }
  }

  private void scheduleLook(long delayNanos) {
    if (lookScheduled.compareAndSet(false, true)) {
      try {
        Alarm.of(engine.errands, delayNanos, this::lookAndReschedule).arm();
      } catch (Throwable failure) {
        lookScheduled.set(false);
        throw failure;
      }
    }
  }

  private void lookAndReschedule() {
    try {
      look();
    } finally {
      lookScheduled.set(false);
    }
    long pause = pauseNanos;
    if (pause < MAX_PAUSE_NANOS && engine.state.state() < RunState.STOP) {
      pauseNanos = 2 * pause;
      scheduleLook(pause);
    }
  }

  private void look() {
    long now = System.nanoTime();
    waits.removeIf(wait -> isSettled(wait, now));
    boolean hasStalled = stalled;
    if (engine.queue.hasDue()) {
      engine.roster.forEach(worker -> lookAt(worker.parent(), hasStalled));
    }
    anyWaits = !waits.isEmpty();
    spares.unblockLine();
  }

  private void lookAt(@Nullable Parent parent, boolean hasStalled) {
    if (parent == null || parent.spare != null || parent.loans >= NestedWaits.MAX_LOANS) {
      return;
    }
    Wait wait = parent.currentWait();
    if (wait == null && parent.announced == null && parent.detected == null) {
      wait = detect(parent, hasStalled);
    }
    if (wait != null && (hasStalled || credit > 0)) {
      wait.widen(hasStalled);
    }
    if (wait != null && wait.hasWork()) {
      spares.lend(wait);
    }
  }

  /** Returns a new wait for a parent that was parked at two looks and has a child queued. */
  private @Nullable Wait detect(Parent parent, boolean hasStalled) {
    boolean wasParked = parent.wasParked;
    parent.wasParked = isParked(parent.thread);
    if (!parent.wasParked || !(hasStalled || (wasParked && lendsAtOnce()))) {
      return null;
    }
    Object blocker = LockSupport.getBlocker(parent.thread);
    boolean keepsOrder = engine.nestedWaits.keepsOrder;
    ParkedWait wait = new ParkedWait(parent, blocker, keepsOrder);
    if ((keepsOrder && !isJoining(parent.thread, blocker)) || !wait.hasWork()) {
      return null;
    }
    waits.add(wait);
    parent.detected = wait;
    pauseNanos = MIN_PAUSE_NANOS;
    credit = hasStalled ? MAX_CREDIT : credit;
    return wait;
  }

  // A wrong guess would run two tasks of an ordered pool at once. So there the parent must be in an
  // untimed wait for a CompletableFuture, and a child must be about to complete one.

  private static boolean isJoining(Thread thread, @Nullable Object blocker) {
    return thread.getState() == Thread.State.WAITING
        && blocker != null
        && blocker.getClass().getNestHost() == CompletableFuture.class;
  }

  private static boolean completesStage(Envelope child) {
    return child.future instanceof SuppliedFuture
        || child.task instanceof CompletableFuture.AsynchronousCompletionTask;
  }

  /** Returns whether it is known by now if the loan freed the parent, and if so credits that. */
  private boolean isSettled(ParkedWait wait, long now) {
    Parent parent = wait.parent;
    if (wait.resumedAt == 0 && parent.currentWait() != wait) {
      wait.resumedAt = now;
    }
    boolean resumed = wait.resumedAt != 0;
    boolean lent = parent.spare != null;
    long returnedAt = wait.returnedAt;
    if (!resumed && (lent || wait.inLine || now - returnedAt < COINCIDENCE_NANOS)) {
      return false;
    }
    if (resumed && lent && now - wait.resumedAt < COINCIDENCE_NANOS) {
      return false;
    }
    if (lent || returnedAt != 0) {
      boolean freed = resumed && !lent && returnedAt - wait.resumedAt < COINCIDENCE_NANOS;
      credit = Math.max(Math.min(credit + (freed ? 1 : -1), MAX_CREDIT), 0);
    }
    parent.detected = null;
    spares.forget(wait);
    return true;
  }
}
