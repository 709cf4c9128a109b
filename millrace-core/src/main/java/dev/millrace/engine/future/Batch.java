package dev.millrace.engine.future;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskGroup;
import dev.millrace.internal.support.Deadline;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one call of {@code invokeAll}, {@code invokeAny} or {@code forEach}: it feeds them
 * through the queue and gives them back as they end. Only {@link #add} and {@link #countEnded} are
 * for other threads. Closing it cancels whatever has not been given back.
 */
final class Batch<T extends @Nullable Object> implements TaskGroup, AutoCloseable {
  /** The kinds of call. */
  enum Goal {
    ALL,
    FIRST_SUCCESS,
    UNTIL_FAILURE
  }

  private final Batches batches;
  private final Goal goal;
  private final Deadline deadline;
  private final Thread owner = Thread.currentThread();
  private final Set<SubmittedFuture<T>> open = new LinkedHashSet<>();
  private final Queue<SubmittedFuture<?>> ended = new ConcurrentLinkedQueue<>();
  private final AtomicInteger unfinished = new AtomicInteger();

  /** Whether some task's outcome has made the rest pointless. */
  private volatile boolean decided;

  // The owner sets one of these and then checks; countEnded() publishes and then reads them.
  private volatile boolean sleeping;
  private volatile boolean feeding;

  Batch(Batches batches, Goal goal, Deadline deadline) {
    this.batches = batches;
    this.goal = goal;
    this.deadline = deadline;
  }

  @Override
  public boolean hidesFutures() {
    return goal != Goal.ALL;
  }

  /** Returns how many tasks have been submitted and not given back. */
  int openCount() {
    return open.size();
  }

  /** Returns whether there is any point in submitting more. */
  boolean wantsMore() {
    return !decided && !deadline.isOver();
  }

  void submit(SubmittedFuture<T> future) {
    future.group = this;
    unfinished.incrementAndGet();
    open.add(future);
    batches.submissions.execute(future);
  }

  @Override
  public boolean feed(Runnable entry, boolean patient) {
    if (!batches.traits.feedsBatches() && goal != Goal.UNTIL_FAILURE) {
      return false;
    }
    // A worker that may lend its slot makes its own progress.
    boolean placed = waitForRoom(entry, patient || batches.nestedWaits.callerMayLend());
    if (!placed && !wantsMore()) {
      Objects.requireNonNull(QueuedTask.submittedOf(entry)).cancel(false);
    }
    return placed;
  }

  private boolean waitForRoom(Runnable entry, boolean patient) {
    feeding = true;
    try {
      return batches.placement.awaitPlace(
              entry, deadline, () -> decided || (!patient && unfinished.get() <= 1))
          || (wantsMore() && batches.placement.tryPlace(entry));
    } finally {
      feeding = false;
    }
  }

  /** Returns a task that has ended, or null if none has. */
  @SuppressWarnings("unchecked") // Only what was submitted here ends here.
  @Nullable SubmittedFuture<T> poll() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    SubmittedFuture<T> future = (SubmittedFuture<T>) ended.poll();
    open.remove(future);
    return future;
  }

  /** Waits for a task to end. Returns null if none is open or the time has run out. */
  @Nullable SubmittedFuture<T> take() throws InterruptedException {
    while (true) {
      int before = unfinished.get();
      SubmittedFuture<T> future = poll();
      if (future != null || open.isEmpty() || deadline.remainingNanos() <= 0) {
        return future;
      }
      batches.nestedWaits.await(
          null,
          this::includes,
          deadline.remainingNanos(),
          () -> unfinished.get() == before,
          nanos -> park(nanos, before));
    }
  }

  private boolean includes(QueuedTask child) {
    SubmittedFuture<?> future = QueuedTask.submittedOf(child);
    return future != null && future.group == this && !decided;
  }

  /** Sleeps once, and returns whether a task has ended. */
  private boolean park(long nanos, int unfinishedBefore) throws InterruptedException {
    sleeping = true;
    if (unfinished.get() == unfinishedBefore) {
      if (nanos == Deadline.FOREVER) {
        LockSupport.park(this);
      } else {
        LockSupport.parkNanos(this, nanos);
      }
    }
    sleeping = false;
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    return unfinished.get() != unfinishedBefore;
  }

  @Override
  public void add(SubmittedFuture<?> future) {
    ended.add(future);
  }

  @Override
  public void countEnded(SubmittedFuture<?> future) {
    boolean succeeded = future.outcome() == Outcome.SUCCEEDED;
    if (goal == (succeeded ? Goal.FIRST_SUCCESS : Goal.UNTIL_FAILURE)) {
      decided = true;
    }
    int left = unfinished.decrementAndGet();
    if (sleeping) {
      LockSupport.unpark(owner);
    }
    if (feeding && (decided || left <= 1)) {
      future.owner().wakeSubmitters();
    }
  }

  @Override
  public void close() {
    // Newest first, or a worker that was interrupted would go on to start the later ones.
    List<SubmittedFuture<T>> left = new ArrayList<>(open);
    Collections.reverse(left);
    left.forEach(future -> future.cancel(true));
  }
}
