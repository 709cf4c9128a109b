package dev.millrace.engine;

import dev.millrace.engine.helper.JvmExit;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.helper.SingleFlight;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.internal.support.HeapGuard;

/**
 * The checks that the housekeeper runs every 50 ms for a busy pool. They must not block, so work
 * that calls the user's queue or the logger is passed to the pool's helper executors.
 */
final class MaintenanceTick {
  /** After termination, the log is flushed within 1 s, so that the housekeeper can end. */
  private static final int TICKS_AFTER_TERMINATION = 20;

  /** The flush delay while the JVM exits: long enough for a waiter to read a failure. */
  private static final int TICKS_AT_EXIT = 3;

  /** A pool with more workers than this scans them less often, so that a tick's cost is bounded. */
  private static final int WORKERS_PER_TICK = 1_024;

  private final Engine engine;
  private final StallCheck stallCheck;
  private final SingleFlight workerStarts;
  private final SingleFlight laneSignals;
  private final SingleFlight reports;
  private final SingleFlight stepFailures;
  private long completedBefore;

  /** Whether a task has ended since the last tick. */
  private boolean progressed;

  /** Whether this tick looks at each worker. */
  private boolean scansWorkers;

  private int ticksSinceScan;
  private long completedAtScan;

  /** For how many ticks in a row there has been something to log. */
  private long unwrittenTicks;

  MaintenanceTick(Engine engine) {
    this.engine = engine;
    this.stallCheck = new StallCheck(engine);
    this.workerStarts = new SingleFlight(engine.helpers.threadStarter);
    this.laneSignals = new SingleFlight(engine.helpers.threadStarter);
    this.reports = new SingleFlight(engine.helpers.reports);
    this.stepFailures = new SingleFlight(engine.helpers.reports);
  }

  void run() {
    long completed = engine.registry.completed();
    progressed = completed != completedBefore;
    completedBefore = completed;
    scansWorkers = ++ticksSinceScan >= engine.state.workers() / WORKERS_PER_TICK;
    step("Checking the workers", this::checkWorkers);
    step("Checking the lanes and kinds", this::checkLanes);
    step("Sizing the pool", engine.sizer::tick);
    step("Looking for nested waits", this::checkNestedWaits);
    step("Checking for stalls and failures", this::checkReports);
    step("Checking the helper threads", this::stopTicksIfIdle);
  }

  /** A step that throws does not keep the others from running, unless the heap is full. */
  private void step(String name, Runnable step) {
    try {
      step.run();
    } catch (Throwable failure) {
      engine.maintenance.request(); // The step may have just switched the ticks off.
      if (HeapGuard.isOutOfMemory(failure)) {
        throw failure;
      }
      stepFailures.request(() -> engine.events.userCodeThrew(name, failure));
    }
  }

  private void checkWorkers() {
    long now = System.nanoTime();
    int inHooks = engine.registry.tick(now);
    engine.timings.tick(progressed, now);
    // A worker in a slow hook is already marked idle. That misleads submitters only if the queue
    // counts idle workers.
    int stuck = engine.queue.countsIdleWorkers() ? inHooks : 0;
    if (engine.maintenance.needsRetry()
        || (scansWorkers
            && !engine.factory.makesCleanThreads()
            && engine.registry.any(worker -> worker.thread.diedAtStart()))
        || (stuck > 0 && engine.state.workers() < engine.config.get().limit)) {
      workerStarts.request(() -> startWorkers(stuck));
    }
  }

  private void checkNestedWaits() {
    if (scansWorkers) {
      int ticks = ticksSinceScan;
      boolean progressedSinceScan = completedBefore != completedAtScan;
      ticksSinceScan = 0;
      completedAtScan = completedBefore;
      engine.nestedWaits.tick(progressedSinceScan, ticks * Maintenance.TICK_NANOS);
    }
  }

  private void startWorkers(int stuck) {
    boolean retrying = engine.maintenance.takeRetry();
    try {
      engine.registry.forEach(engine.workers::restartIfDead);
      engine.workers.startMissingWorkers(stuck, Integer.MAX_VALUE);
      if (retrying) {
        engine.queue.wakeSubmitters(); // Each submitter retries its own thread start.
        engine.queue.workersChanged();
        if (!engine.state.isRunning()) {
          engine.shutdown.shutdown();
        }
      }
    } catch (Throwable failure) {
      engine.maintenance.requestRetry();
      throw failure;
    }
  }

  /** A signal or a rate limit's timer can be lost to a full heap or stack. This makes up for it. */
  private void checkLanes() {
    engine.kinds.tick();
    LaneRegistry lanes = engine.laneRegistry();
    if (lanes != null) {
      lanes.tick();
      if (lanes.lanes.runnable() > 0
          && (engine.workers.needsWorker() || engine.registry.anyWaiting())) {
        laneSignals.request(
            () -> {
              engine.registry.wakeIdle(1);
              lanes.lanes.signalIfRunnable();
            });
      }
    }
  }

  private void checkReports() {
    boolean knownEmpty = engine.queue.countsIdleWorkers() && engine.queue.isEmpty();
    boolean stalled =
        stallCheck.isDue(progressed || knownEmpty || engine.registry.activeCount() == 0);
    boolean early = isEarlyFlushDue();
    if (stalled || early || engine.failures.unread.anyOverdue() || engine.log.isFlushDue()) {
      reports.request(() -> report(stalled, early));
    }
  }

  /** Returns whether to flush the log early, because the pool or the JVM is ending. */
  private boolean isEarlyFlushDue() {
    if (!engine.failures.hasUnwritten()) {
      unwrittenTicks = 0;
      return false;
    }
    engine.log.flushLater(); // The first request may have lacked heap or stack.
    unwrittenTicks++;
    return (unwrittenTicks % TICKS_AFTER_TERMINATION == 0 && engine.state.isTerminated())
        || (unwrittenTicks % TICKS_AT_EXIT == 0 && JvmExit.isUnderWay());
  }

  private void report(boolean stalled, boolean early) {
    if (stalled) {
      stallCheck.report();
    }
    engine.failures.unread.report(early && JvmExit.isUnderWay());
    engine.log.flush(early);
  }

  private void stopTicksIfIdle() {
    if (!isPoolBusy() && !engine.failures.hasUnwritten() && !progressed) {
      engine.maintenance.stopIfIdle(engine.state.isTerminated());
    }
  }

  boolean isPoolBusy() {
    return engine.helpers.tick()
        || engine.queue.hasLaneTasks()
        || engine.sizer.needsTicks()
        || engine.maintenance.needsRetry()
        || engine.registry.anyBusy();
  }
}
