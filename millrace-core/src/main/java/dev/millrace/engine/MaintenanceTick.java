package dev.millrace.engine;

import dev.millrace.engine.helper.SingleFlight;
import dev.millrace.engine.worker.Worker;
import dev.millrace.internal.support.HeapGuard;

/**
 * What the housekeeper does for one pool, every 50 ms while that is busy. It must not block, so it
 * touches neither the user's queue nor the log, and leaves all that follows to the pool's helpers.
 */
final class MaintenanceTick {
  private final Engine engine;
  private final StallCheck stallCheck;
  private final SingleFlight starts;
  private final SingleFlight reports;
  private final SingleFlight faults;
  private long completedBefore;

  /** Whether a task has ended since the last tick. */
  private boolean progressed;

  MaintenanceTick(Engine engine) {
    this.engine = engine;
    this.stallCheck = new StallCheck(engine);
    this.starts = new SingleFlight(engine.helpers.threadStarter);
    this.reports = new SingleFlight(engine.helpers.reports);
    this.faults = new SingleFlight(engine.helpers.reports);
  }

  void run() {
    long completed = engine.registry.completed();
    progressed = completed != completedBefore;
    completedBefore = completed;
    step("Checking the workers", this::checkWorkers);
    step("Sizing the pool", engine.sizer::tick);
    step("Looking for nested waits", () -> engine.nestedWaits.tick(progressed));
    step("Checking for stalls and failures", this::checkReports);
    step("Checking the helper threads", this::stopIfIdle);
  }

  /** A step that throws does not keep the others from running, unless the heap is full. */
  private void step(String name, Runnable step) {
    try {
      step.run();
    } catch (Throwable failure) {
      engine.maintenance.request(); // It may have been half way through stopping.
      if (HeapGuard.isOutOfMemory(failure)) {
        throw failure;
      }
      faults.request(() -> engine.events.userCodeThrew(name, failure));
    }
  }

  private void checkWorkers() {
    long now = System.nanoTime();
    int inHooks = engine.registry.tick(now);
    engine.timings.tick(progressed, now);
    // No submitter has counted on such a worker unless the queue told it to.
    int stuck = engine.queue.countsIdleWorkers() ? inHooks : 0;
    if (engine.maintenance.needsRetry()
        || engine.registry.any(worker -> worker.thread.diedAtStart())
        || (stuck > 0 && engine.state.workers() < engine.config.get().limit)) {
      starts.request(() -> startWorkers(stuck));
    }
  }

  private void startWorkers(int stuck) {
    boolean retrying = engine.maintenance.takeRetry();
    try {
      engine.registry.forEach(engine.workers::restartIfDead);
      engine.workers.startMissingWorkers(stuck, Integer.MAX_VALUE);
      if (retrying) {
        engine.queue.wakeSubmitters(); // Each tries again to start a thread of its own.
        engine.queue.workersChanged();
        engine.shutdown.resume();
      }
    } catch (Throwable failure) {
      engine.maintenance.requestRetry();
      throw failure;
    }
  }

  private void checkReports() {
    boolean knownEmpty = engine.queue.countsIdleWorkers() && engine.queue.isEmpty();
    boolean stalled =
        stallCheck.isDue(progressed || knownEmpty || !engine.registry.any(Worker::isActive));
    if (stalled || engine.failures.unread.anyOverdue() || engine.log.tick()) {
      reports.request(() -> report(stalled));
    }
  }

  private void report(boolean stalled) {
    if (stalled) {
      stallCheck.report();
    }
    engine.failures.unread.report(false);
    engine.log.flush(false);
  }

  private void stopIfIdle() {
    if (!isPoolBusy() && !engine.log.needsTicks() && !progressed) {
      engine.maintenance.stopIfIdle(engine.state.isTerminated());
    }
  }

  boolean isPoolBusy() {
    return engine.helpers.tick()
        || engine.sizer.needsTicks()
        || engine.maintenance.needsRetry()
        || engine.registry.any(worker -> !worker.thread.isWaiting());
  }
}
