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
  private final AtomicBoolean choresPosted = new AtomicBoolean();

  // The housekeeper's own.
  private long completedBefore;
  private int finishingBefore;

  /** For the chores, which run one at a time. */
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
    switchOff();
  }

  /** One tick. It must not block, so it touches neither the user's queue nor the log. */
  void look() {
    try {
      long completed = engine.roster.completed();
      boolean progressed = completed != completedBefore;
      completedBefore = completed;

      // A worker counts as idle from its future's completion, but a hook or callback may hold it.
      int finishing = engine.roster.count(worker -> worker.isReady() && worker.isActive());
      int heldUp = Math.min(finishing, finishingBefore);
      finishingBefore = finishing;

      boolean stalled = stallCheck.isDue(progressed || !engine.roster.any(Worker::isActive));
      boolean owesWorkers =
          engine.crew.takeRetry()
              || engine.roster.any(Worker::isStillborn)
              || (heldUp > 0 && engine.state.workers() < engine.crew.sizes().max());
      if (owesWorkers
          || stalled
          || engine.failures.uncollected.anyOverdue()
          || engine.log.hasCountDue()) {
        postChores(owesWorkers, heldUp, stalled);
      }
      if (!hasWork() && !progressed) {
        switchOff();
      }
    } catch (Throwable outOfMemory) {
      // Other pools need this thread, and the next tick tries again.
    }
  }

  private boolean hasWork() {
    boolean alarms = engine.alarms.look();
    boolean errands = engine.errands.look();
    boolean reports = engine.reports.look();
    return alarms
        || errands
        || reports
        || engine.crew.needsRetry()
        || engine.roster.any(worker -> !worker.isWaiting())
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

  private void postChores(boolean owesWorkers, int heldUp, boolean stalled) {
    if (!choresPosted.compareAndSet(false, true)) {
      if (owesWorkers) {
        engine.crew.retryLater();
      }
      return;
    }
    engine.errands.postAlways(
        () -> {
          try {
            if (owesWorkers) {
              engine.roster.forEach(Worker::reviveIfStillborn);
              engine.crew.replenish(heldUp);
              if (heldUp == 0) {
                engine.queue.dismissSubmitters(); // Each tries again to start a thread of its own.
              }
            }
            if (stalled) {
              stallCheck.report();
            }
            engine.failures.uncollected.log(false);
            engine.log.flush(false);
          } finally {
            choresPosted.set(false);
          }
        });
  }
}
