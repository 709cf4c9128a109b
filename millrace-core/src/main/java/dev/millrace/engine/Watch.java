package dev.millrace.engine;

import dev.millrace.internal.support.HeapGuard;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * What the {@link Housekeeper} does for one pool.
 *
 * <p>A watch is on while the pool has anything going on. Whoever starts something calls {@link
 * #ensureWatched} afterwards; the housekeeper switches the watch off and then looks once more, so
 * one of the two always sees the other.
 */
final class Watch {
  private final Engine engine;
  private final AtomicBoolean startsPosted = new AtomicBoolean();
  private final AtomicBoolean reportsPosted = new AtomicBoolean();
  private final AtomicBoolean faultPosted = new AtomicBoolean();

  /** Set under the housekeeper's monitor, once it is sure to look. */
  private volatile boolean on;

  // The housekeeper's own.
  private long completedBefore;

  private final StallCheck stallCheck;

  Watch(Engine engine) {
    this.engine = engine;
    this.stallCheck = new StallCheck(engine);
  }

  boolean isOn() {
    return on;
  }

  void switchedOn() {
    on = true;
  }

  /** Switches the watch on. If there is no thread, heap or stack for that, the next call tries. */
  void ensureWatched() {
    if (!on) {
      try {
        Housekeeper.add(this);
      } catch (Throwable noResources) {
        // Callers are past the point where they could fail.
      }
    }
  }

  void close() {
    engine.sizer.close();
    switchOff();
  }

  /**
   * One tick. It must not block, so it touches neither the user's queue nor the log. A step that
   * throws does not keep the others from running, unless the heap is full.
   */
  void look() {
    boolean progressed = true;
    try {
      progressed = checkWorkers();
    } catch (Throwable failure) {
      stepFailed("Checking the workers", failure);
    }
    try {
      engine.sizer.tick();
    } catch (Throwable failure) {
      stepFailed("Sizing the pool", failure);
    }
    try {
      engine.nestedWaits.detector.tick(progressed, System.nanoTime());
    } catch (Throwable failure) {
      stepFailed("Looking for nested waits", failure);
    }
    try {
      checkReports(progressed);
    } catch (Throwable failure) {
      stepFailed("Checking for stalls and failures", failure);
    }
    try {
      if (!hasWork() && !progressed) {
        switchOff();
      }
    } catch (Throwable failure) {
      ensureWatched(); // It may have been switched off before the second look.
      stepFailed("Checking the helper threads", failure);
    }
  }

  /** Returns whether a task has ended since the last tick. */
  private boolean checkWorkers() {
    long now = System.nanoTime();
    long completed = engine.roster.look(now);
    boolean progressed = completed != completedBefore;
    completedBefore = completed;
    engine.timings.tick(progressed, now);

    // No submitter has counted on a held-up worker unless the queue told it to.
    int heldUp = engine.queue.countsIdleWorkers() ? engine.roster.countHeldUp(now) : 0;
    if (engine.crew.needsRetry()
        || engine.roster.any(worker -> worker.thread.diedAtStart())
        || (heldUp > 0 && engine.state.workers() < engine.crew.sizes().limit())) {
      engine.errands.postOnce(startsPosted, () -> startWorkers(heldUp));
    }
    return progressed;
  }

  private void checkReports(boolean progressed) {
    boolean stalled = stallCheck.isDue(progressed || !mayBeStalled());
    if (stalled || engine.failures.uncollected.anyOverdue() || engine.log.tick()) {
      engine.reports.postOnce(reportsPosted, () -> report(stalled));
    }
  }

  /** Has a failure logged. A full heap ends the housekeeper's round instead. */
  private void stepFailed(String step, Throwable failure) {
    if (failure instanceof Error error && HeapGuard.isOutOfMemory(error)) {
      throw error;
    }
    engine.reports.postOnce(faultPosted, () -> engine.failures.escaped(step, failure));
  }

  private boolean hasWork() {
    boolean notifying = false;
    for (Notifier notifier : engine.notifiers()) {
      notifying |= notifier.look();
    }
    return notifying
        || engine.sizer.needsTicks()
        || engine.crew.needsRetry()
        || engine.roster.any(worker -> !worker.thread.isWaiting())
        || !engine.failures.uncollected.isEmpty()
        || engine.log.holdsAnyBack();
  }

  private void switchOff() {
    on = false;
    if (engine.lifecycle.isTerminated() ? hasReportsLeft() : hasWork()) {
      ensureWatched();
    }
    Housekeeper.remove(this, engine.lifecycle.isTerminated());
  }

  private boolean hasReportsLeft() {
    return !engine.failures.uncollected.isEmpty() || engine.log.holdsAnyBack();
  }

  private boolean mayBeStalled() {
    boolean knownEmpty = engine.queue.countsIdleWorkers() && engine.queue.isEmpty();
    return !knownEmpty && engine.roster.any(Worker::isActive);
  }

  private void startWorkers(int heldUp) {
    boolean retrying = engine.crew.takeRetry();
    try {
      engine.roster.forEach(engine.crew::reviveIfDead);
      engine.crew.replenish(heldUp);
      if (retrying) {
        engine.queue.dismissSubmitters(); // Each tries again to start a thread of its own.
        engine.queue.sizesChanged();
        engine.lifecycle.resume();
      }
    } catch (Throwable failure) {
      engine.crew.retryLater();
      throw failure;
    }
  }

  private void report(boolean stalled) {
    if (stalled) {
      stallCheck.report();
    }
    engine.failures.uncollected.log(false);
    engine.log.flush(false);
  }
}
