package dev.millrace.engine;

import dev.millrace.engine.helper.JvmExit;
import dev.millrace.engine.helper.SingleFlight;
import dev.millrace.engine.worker.Worker;
import dev.millrace.internal.support.HeapGuard;

/**
 * What the housekeeper does for one pool, every 50 ms while that is busy. It must not block, so it
 * touches neither the user's queue nor the log, and leaves all that follows to the pool's helpers.
 */
final class MaintenanceTick {
  /** How long a terminated pool holds its counts back, and with them the housekeeper: 1 s. */
  private static final int TICKS_AFTER_TERMINATION = 20;

  /** How long anything is held back while the JVM exits: enough for a waiter to read a failure. */
  private static final int TICKS_AT_EXIT = 3;

  private final Engine engine;
  private final StallCheck stallCheck;
  private final SingleFlight starts;
  private final SingleFlight reports;
  private final SingleFlight faults;
  private long completedBefore;

  /** Whether a task has ended since the last tick. */
  private boolean progressed;

  /** For how many ticks in a row there has been something to log. */
  private long unwrittenTicks;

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
    // A worker in a slow hook counts as idle, which misleads submitters only if the queue counts
    // it.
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
        if (!engine.state.isRunning()) {
          engine.shutdown.shutdown();
        }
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
    boolean early = isEarlyFlushDue();
    if (stalled || early || engine.failures.unread.anyOverdue() || engine.log.isFlushDue()) {
      reports.request(() -> report(stalled, early));
    }
  }

  /** Returns whether the pool or the JVM is ending, so that the log cannot wait its usual time. */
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

  private void stopIfIdle() {
    if (!isPoolBusy() && !engine.failures.hasUnwritten() && !progressed) {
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
