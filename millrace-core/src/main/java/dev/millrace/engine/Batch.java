package dev.millrace.engine;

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
final class Batch<T extends @Nullable Object> implements AutoCloseable {
  /** The kinds of call. */
  enum Goal {
    ALL,
    FIRST_SUCCESS,
    UNTIL_FAILURE
  }

  private final Engine engine;
  private final Goal goal;
  private final Deadline patience;
  private final Thread owner = Thread.currentThread();
  private final Set<SubmittedFuture<T>> open = new LinkedHashSet<>();
  private final Queue<SubmittedFuture<?>> ended = new ConcurrentLinkedQueue<>();
  private final AtomicInteger unfinished = new AtomicInteger();

  /** Whether some task's outcome has made the rest pointless. */
  private volatile boolean decided;

  // The owner sets one of these and then looks; countEnded() publishes and then reads them.
  private volatile boolean sleeping;
  private volatile boolean feeding;

  Batch(Engine engine, Goal goal, Deadline patience) {
    this.engine = engine;
    this.goal = goal;
    this.patience = patience;
  }

  boolean hidesFutures() {
    return goal != Goal.ALL;
  }

  /** Returns how many tasks have been submitted and not given back. */
  int openCount() {
    return open.size();
  }

  /** Returns whether there is any point in submitting more. */
  boolean wantsMore() {
    return !decided && !patience.isOver();
  }

  void submit(SubmittedFuture<T> future) {
    future.batch = this;
    unfinished.incrementAndGet();
    open.add(future);
    engine.submissions.execute(future);
  }

  /**
   * Finds a place for a task that the pool was too full for. Returns false to leave it to the
   * overload policy, or, having cancelled it, because the call is over.
   *
   * @param patient whether to wait even when no task of this call could make room by ending
   */
  boolean feed(Runnable entry, @Nullable PoolFuture<?> holder, boolean patient) {
    if (holder == null || !(engine.safeChoices || goal == Goal.UNTIL_FAILURE)) {
      return false;
    }
    SubmittedFuture<?> future = Objects.requireNonNull(holder.submitted());
    // A worker that may lend its slot makes its own progress.
    boolean lends = engine.safeChoices && Worker.current(engine) != null;
    boolean placed = waitForRoom(entry, holder, patient || lends);
    if (!placed && !wantsMore()) {
      future.cancel(false);
    }
    return placed;
  }

  private boolean waitForRoom(Runnable entry, PoolFuture<?> holder, boolean patient) {
    feeding = true;
    try {
      return engine.overflow.roomWaits.await(
              entry, holder, patience, () -> decided || (!patient && unfinished.get() <= 1))
          || (wantsMore() && engine.admission.tryAdmit(entry, holder));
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
      if (future != null || open.isEmpty() || patience.remainingNanos() <= 0) {
        return future;
      }
      engine.nestedWaits.await(
          null,
          this::includes,
          patience.remainingNanos(),
          () -> unfinished.get() == before,
          nanos -> park(nanos, before));
    }
  }

  private boolean includes(Envelope child) {
    SubmittedFuture<?> future = child.future == null ? null : child.future.submitted();
    return future != null && future.batch == this && !decided;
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

  /** The first step of a task's end, so that it comes out before any that is cancelled for it. */
  void add(SubmittedFuture<?> future) {
    ended.add(future);
  }

  /** The second step, which allocates nothing. */
  void countEnded(SubmittedFuture<?> future) {
    boolean succeeded = future.outcome() == Count.SUCCEEDED;
    if (goal == (succeeded ? Goal.FIRST_SUCCESS : Goal.UNTIL_FAILURE)) {
      decided = true;
    }
    int left = unfinished.decrementAndGet();
    if (sleeping) {
      LockSupport.unpark(owner);
    }
    if (feeding && (decided || left <= 1)) {
      engine.queue.dismissSubmitters();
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
