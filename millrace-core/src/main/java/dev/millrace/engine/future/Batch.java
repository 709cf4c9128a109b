package dev.millrace.engine.future;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskGroup;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.PaddedLong;
import dev.millrace.internal.timer.ManualTime;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one call of {@code invokeAll}, {@code invokeAny}, {@code forEach} or {@code map}. It
 * submits them, counts their ends, and wakes the caller when there is something for it to do.
 */
final class Batch implements TaskGroup {
  /** What the call waits for. */
  enum Goal {
    ALL,
    FIRST_SUCCESS,
    UNTIL_FAILURE
  }

  private final Batches batches;
  private final Goal goal;
  private final long deadline;

  /** Written by the caller. Others read it while the caller waits, which publishes it. */
  private final PaddedLong submitted = new PaddedLong();

  /** Raised by each task as it ends, after it has recorded its outcome here. */
  private final PaddedLong ended = new PaddedLong();

  /** For {@code invokeAny}: the tasks that have not succeeded, in the order in which they ended. */
  private final Queue<SubmittedFuture<?>> failed = new ConcurrentLinkedQueue<>();

  /** The task whose outcome has decided the call's result, so that the others are not needed. */
  private volatile @Nullable SubmittedFuture<?> decider;

  /** Set before {@link #await} tests it, and read after {@link #taskEnded} has counted a task. */
  private volatile @Nullable BooleanSupplier awaited;

  /** Set by a task that ends and finds the wait over. The caller clears it before its own test. */
  private volatile boolean signalled;

  /** Set before {@link #park} reads {@code signalled}, and read after that is set. */
  private volatile @Nullable Thread parked;

  /**
   * Set before {@link #awaitRoom} reads the counts, and read after {@link #taskEnded} writes them.
   */
  private volatile boolean waitingForRoom;

  Batch(Batches batches, Goal goal, long deadline) {
    this.batches = batches;
    this.goal = goal;
    this.deadline = deadline;
  }

  boolean wantsMore() {
    return decider == null && !Deadline.isOver(deadline);
  }

  void submit(SubmittedFuture<?> future) {
    future.group = this;
    submitted.setOpaque(submitted.getOpaque() + 1);
    batches.submissions.execute(future);
  }

  long unfinished() {
    return submitted.getOpaque() - ended.getVolatile();
  }

  @Nullable SubmittedFuture<?> decider() {
    return decider;
  }

  List<SubmittedFuture<?>> failed() {
    return List.copyOf(failed);
  }

  /** Waits until the result is decided, all tasks have ended, or the time has run out. */
  void await() throws InterruptedException {
    await(() -> unfinished() == 0, Deadline.FOREVER);
  }

  /**
   * Waits until the result is decided, the time has run out, or the condition holds. Each task that
   * ends meanwhile tests the condition, which must not throw.
   *
   * @param pollNanos how often the caller tests it too. That does not make it a timed wait.
   */
  void await(BooleanSupplier condition, long pollNanos) throws InterruptedException {
    awaited = condition;
    try {
      while (true) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        signalled = false;
        if (isOver(condition) || Deadline.remainingNanos(deadline) <= 0) {
          return;
        }
        awaitSignal(pollNanos);
      }
    } finally {
      awaited = null;
    }
  }

  /** Only the pool's tasks can end an untimed wait, so a manual clock need not wait for it. */
  private void awaitSignal(long pollNanos) throws InterruptedException {
    long nanos = Deadline.remainingNanos(deadline);
    BooleanSupplier isPending = () -> !signalled;
    ManualTime clock = Math.min(nanos, pollNanos) == Deadline.FOREVER ? batches.clock : null;
    try {
      if (clock != null) {
        clock.beginWait(isPending);
      }
      batches.nestedWaits.await(
          null, this::includes, nanos, isPending, slice -> park(slice, pollNanos));
    } finally {
      if (clock != null) {
        clock.endWait();
      }
    }
  }

  private boolean isOver(BooleanSupplier condition) {
    return decider != null || condition.getAsBoolean();
  }

  private boolean park(long nanos, long pollNanos) throws InterruptedException {
    long slice = Deadline.after(nanos);
    while (!signalled && !Deadline.isOver(slice)) {
      parked = Thread.currentThread();
      if (!signalled) {
        Deadline.park(Deadline.after(Math.min(Deadline.remainingNanos(slice), pollNanos)), this);
      }
      parked = null;
      signalIfOver();
    }
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    return signalled;
  }

  private boolean includes(QueuedTask child) {
    SubmittedFuture<?> future = QueuedTask.submittedOf(child);
    return future != null && future.group == this && decider == null;
  }

  @Override
  public boolean hidesFutures() {
    return goal != Goal.ALL;
  }

  @Override
  public boolean awaitRoom(Runnable entry, boolean mayWaitAlone) {
    if (!batches.traits.bulkCallsWaitForRoom() && goal != Goal.UNTIL_FAILURE) {
      return false;
    }
    // A worker that may lend its slot to a spare thread needs no other task to make room.
    boolean placed = waitForRoom(entry, mayWaitAlone || batches.nestedWaits.callerMayLend());
    if (!placed && !wantsMore()) {
      Objects.requireNonNull(QueuedTask.submittedOf(entry)).cancel(false);
    }
    return placed;
  }

  private boolean waitForRoom(Runnable entry, boolean mayWaitAlone) {
    waitingForRoom = true;
    try {
      return batches.placement.awaitPlace(
              entry, deadline, () -> decider != null || (!mayWaitAlone && unfinished() <= 1))
          || (wantsMore() && batches.placement.tryPlace(entry));
    } finally {
      waitingForRoom = false;
    }
  }

  @Override
  public void taskEnded(SubmittedFuture<?> future) {
    if (goal != Goal.ALL && decider == null) {
      boolean succeeded = future.outcome() == Outcome.SUCCEEDED;
      if (goal == (succeeded ? Goal.FIRST_SUCCESS : Goal.UNTIL_FAILURE)) {
        decide(future);
      } else if (!succeeded) {
        failed.add(future); // Before any other change, because it allocates.
      }
    }
    future.group = null;
    ended.add(1);
    signalIfOver();
    if (waitingForRoom && (decider != null || unfinished() <= 1)) {
      future.owner().wakeSubmitters();
    }
  }

  /** Wakes the caller if what it waits for has happened. */
  void signalIfOver() {
    BooleanSupplier condition = awaited;
    if (condition != null && !signalled && isOver(condition)) {
      signalled = true;
      LockSupport.unpark(parked);
    }
  }

  private synchronized void decide(SubmittedFuture<?> future) {
    if (decider == null) {
      decider = future;
    }
  }
}
