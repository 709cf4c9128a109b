package dev.millrace.engine.future;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskGroup;
import dev.millrace.internal.support.Deadline;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one call of {@code invokeAll}, {@code invokeAny} or {@code forEach}. Like a
 * completion service, it submits them and returns them in the order in which they end. Only {@link
 * #taskEnded} and {@link #includes} are called by other threads.
 */
final class Batch<T extends @Nullable Object> implements TaskGroup {
  /** What the call waits for. */
  enum Goal {
    ALL,
    FIRST_SUCCESS,
    UNTIL_FAILURE
  }

  private final Batches batches;
  private final Goal goal;
  private final Deadline deadline;
  private final AtomicInteger unfinished = new AtomicInteger();

  private final Thread caller = Thread.currentThread();

  /** The tasks that have ended and have not been taken. {@code invokeAll} only counts them. */
  private final Queue<SubmittedFuture<?>> ended = new ConcurrentLinkedQueue<>();

  /** Set before {@link #park} checks for an end, and read after {@link #taskEnded} records one. */
  private volatile boolean parked;

  /** How many tasks have been submitted and not yet taken. */
  private int untaken;

  /** Whether an outcome has decided the call's result, so that the other tasks are not needed. */
  private volatile boolean decided;

  /**
   * Set before {@link #awaitRoom} reads the counts, and read after {@link #taskEnded} writes them.
   */
  private volatile boolean waitingForRoom;

  Batch(Batches batches, Goal goal, Deadline deadline) {
    this.batches = batches;
    this.goal = goal;
    this.deadline = deadline;
  }

  boolean wantsMore() {
    return !decided && !deadline.isOver();
  }

  void submit(SubmittedFuture<T> future) {
    future.group = this;
    unfinished.incrementAndGet();
    untaken++;
    batches.submissions.execute(future);
  }

  /** Waits for a task to end. Returns null if all have been taken, or the time has run out. */
  @SuppressWarnings("unchecked") // Only what was submitted here ends here.
  @Nullable SubmittedFuture<T> take() throws InterruptedException {
    awaitWhilePending();
    SubmittedFuture<T> future = (SubmittedFuture<T>) ended.poll();
    untaken -= future == null ? 0 : 1;
    assert untaken >= 0 : "A task ended twice";
    return future;
  }

  /** Waits, until the deadline at most, for a task to take; in {@code invokeAll}, for all tasks. */
  void awaitWhilePending() throws InterruptedException {
    while (true) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      if (untaken == 0 || !isPending() || deadline.remainingNanos() <= 0) {
        return;
      }
      batches.nestedWaits.await(
          null, this::includes, deadline.remainingNanos(), this::isPending, this::park);
    }
  }

  private boolean isPending() {
    return goal == Goal.ALL ? unfinished.get() > 0 : ended.isEmpty();
  }

  private boolean park(long nanos) throws InterruptedException {
    parked = true;
    if (isPending()) {
      new Deadline(nanos).park(this);
    }
    parked = false;
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    return !isPending();
  }

  private boolean includes(QueuedTask child) {
    SubmittedFuture<?> future = QueuedTask.submittedOf(child);
    return future != null && future.group == this && !decided;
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
              entry, deadline, () -> decided || (!mayWaitAlone && unfinished.get() <= 1))
          || (wantsMore() && batches.placement.tryPlace(entry));
    } finally {
      waitingForRoom = false;
    }
  }

  @Override
  public void taskEnded(SubmittedFuture<?> future) {
    // Add first, because it allocates, and so that this task precedes those that it gets cancelled.
    if (goal != Goal.ALL) {
      ended.add(future);
    }
    future.group = null;
    boolean succeeded = future.outcome() == Outcome.SUCCEEDED;
    if (goal == (succeeded ? Goal.FIRST_SUCCESS : Goal.UNTIL_FAILURE)) {
      decided = true;
    }
    int left = unfinished.decrementAndGet();
    if (parked && (goal != Goal.ALL || left == 0)) {
      LockSupport.unpark(caller);
    }
    if (waitingForRoom && (decided || left <= 1)) {
      future.owner().wakeSubmitters();
    }
  }
}
