package dev.millrace.engine;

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
  private final AtomicBoolean on = new AtomicBoolean();
  private final AtomicBoolean startsPosted = new AtomicBoolean();
  private final AtomicBoolean reportsPosted = new AtomicBoolean();

  // The housekeeper's own.
  private long completedBefore;

  private final StallCheck stallCheck;

  Watch(Engine engine) {
    this.engine = engine;
    this.stallCheck = new StallCheck(engine);
  }

  boolean isOn() {
    return on.get();
  }

  void ensureWatched() {
    if (!on.get() && on.compareAndSet(false, true) && !Housekeeper.add(this)) {
      on.set(false);
    }
  }

  void close() {
    engine.sizer.close();
    switchOff();
  }

  /** One tick. It must not block, so it touches neither the user's queue nor the log. */
  void look() {
    try {
      long now = System.nanoTime();
      long completed = engine.roster.look(now);
      boolean progressed = completed != completedBefore;
      completedBefore = completed;
      engine.timings.tick(progressed, now);

      // No submitter has counted on a held-up worker unless the queue told it to.
      int heldUp = engine.queue.countsIdleWorkers() ? engine.roster.countHeldUp(now) : 0;
      engine.sizer.tick();
      engine.nestedWaits.detector.tick(progressed, now);

      if (engine.crew.needsRetry()
          || engine.roster.any(worker -> worker.thread.diedAtStart())
          || (heldUp > 0 && engine.state.workers() < engine.crew.sizes().limit())) {
        engine.errands.postOnce(startsPosted, () -> startWorkers(heldUp));
      }
      boolean stalled = stallCheck.isDue(progressed || !mayBeStalled());
      if (stalled || engine.failures.uncollected.anyOverdue() || engine.log.tick()) {
        engine.reports.postOnce(reportsPosted, () -> report(stalled));
      }
      if (!hasWork() && !progressed) {
        switchOff();
      }
    } catch (Throwable outOfMemory) {
      // Other pools need this thread, and the next tick tries again.
    }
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
    on.set(false);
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
    engine.roster.forEach(engine.crew::reviveIfDead);
    engine.crew.replenish(heldUp);
    if (retrying) {
      engine.queue.dismissSubmitters(); // Each tries again to start a thread of its own.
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
