package dev.millrace.engine;

import dev.millrace.engine.execution.TaskCompletion.Disposal;
import dev.millrace.engine.helper.JvmExit;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.stats.ShutdownReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Implements shutdown, {@code close()} and the wait for termination. */
public final class Shutdown {
  /** How long {@link #shutdownGracefully} gives interrupted tasks to end. */
  private static final long GRACE_NANOS = 500_000_000;

  private final Engine engine;

  Shutdown(Engine engine) {
    this.engine = engine;
  }

  public boolean awaitTermination(long nanos) throws InterruptedException {
    ensureTicks();
    return engine.termination.await(nanos);
  }

  /**
   * The error that made a retry necessary, or that left a task in a lane without a worker, may also
   * have kept the housekeeper from starting.
   */
  void ensureTicks() {
    if ((engine.maintenance.needsRetry() || engine.queue.hasLaneTasks())
        && !engine.state.isTerminated()) {
      engine.maintenance.request();
    }
  }

  /**
   * Stops accepting tasks. A scheduler also removes the timers that its policies do not keep. This
   * method is idempotent, and a tick calls it again if an error aborted shutdown or termination.
   */
  public void shutdown() {
    StackGuard.checkForPoolChange();
    engine.guard.hold();
    try {
      engine.guard.enter();
      engine.state.advanceTo(RunState.SHUTDOWN);
      engine.queue.wakeSubmitters();
      shutDownLanes();
      if (engine.timers != null) {
        engine.timers.shutdown();
      }
    } catch (VirtualMachineError failure) {
      if (!engine.state.isRunning()) {
        engine.maintenance.requestRetry();
      }
      throw failure;
    } finally {
      engine.registry.wakeIdle(Integer.MAX_VALUE);
      engine.guard.leave();
      engine.guard.release();
      ensureTicks();
    }
  }

  private void shutDownLanes() {
    LaneRegistry lanes = engine.laneRegistry();
    if (lanes != null) {
      lanes.shutDownAll();
    }
  }

  /** Stops the pool and returns the queued tasks. A builder's pool also cancels them. */
  public List<Runnable> shutdownNow() {
    return stop(
        engine.traits.cancelsRemovedTasks() ? Disposal.CANCEL : Disposal.HAND_OVER,
        "it was stopped");
  }

  private List<Runnable> stop(Disposal disposal, String reason) {
    // A task that has left the queue is lost unless every later step succeeds.
    StackGuard.checkForPoolChange();
    HeapGuard.check();
    List<Runnable> queued = new ArrayList<>();
    engine.guard.runHeld(
        () -> {
          engine.state.advanceTo(RunState.STOP);
          engine.queue.wakeSubmitters();
          engine.registry.forEach(worker -> worker.thread.interrupt());
          engine.queue.drainTo(queued);
          engine.completion.endAll(queued, Outcome.RETURNED, disposal, reason);
          queued.replaceAll(engine.wrappers::unwrap);
          shutDownLanes();
        });
    return queued;
  }

  /**
   * Shuts down and waits, through the pool's own methods, which a subclass may forward elsewhere.
   * If the caller is interrupted, this calls {@code shutdownNow} and keeps the interrupt status.
   */
  public void close(ExecutorService pool) {
    if (pool.isTerminated()) {
      return;
    }
    pool.shutdown();
    boolean stopWaiting = terminationWaitsFor(Thread.currentThread());
    if (JvmExit.isUnderWay()) {
      if (engine.timers != null) {
        engine.guard.runHeld(engine.timers::jvmExits);
      }
      stopWaiting = stopWaiting || !mayBlockJvmExit(pool);
    }
    boolean interrupted = false;
    while (!stopWaiting && !pool.isTerminated()) {
      try {
        stopWaiting = awaitInClose(pool);
      } catch (InterruptedException e) {
        interrupted = true;
        stopAndDrop(pool);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean awaitInClose(ExecutorService pool) throws InterruptedException {
    ClockedPool clock = engine.clock;
    if (clock == null) {
      return pool.awaitTermination(1, TimeUnit.DAYS);
    }
    clock.advanceWhile(() -> !engine.state.isTerminated());
    return pool.awaitTermination(ClockedPool.CLOSE_SLICE_NANOS, TimeUnit.NANOSECONDS);
  }

  /** Returns whether {@code close()} should wait without a limit although the JVM is exiting. */
  private boolean mayBlockJvmExit(ExecutorService pool) {
    if (engine.registry.any(worker -> JvmExit.isCalledBy(worker.thread.get()))) {
      return false;
    }
    if (engine.traits.alwaysWaitsInClose() || !JvmExit.isDestroyingBean()) {
      return true;
    }
    // Spring calls only shutdown() on a JDK pool, and a task may loop forever, so limit the wait.
    if (!awaitQuietly(pool, JvmExit.GRACE_NANOS + GRACE_NANOS)) {
      engine.log.warn(Topic.SHUTDOWN, "still has tasks, but lets the JVM exit.");
    }
    return false;
  }

  /** Returns whether the pool cannot terminate until the thread's current call returns. */
  private boolean terminationWaitsFor(Thread thread) {
    return engine.guard.hasEntered(thread)
        || engine.registry.any(worker -> worker.thread.get() == thread);
  }

  /** Stops the pool and cancels the queued tasks, since no caller will receive them. */
  private void stopAndDrop(ExecutorService pool) {
    String reason = "close() was interrupted";
    if (engine.hooks.isSubclassed()) {
      pool.shutdownNow().forEach(task -> engine.canceller.dispose(task, Disposal.DROP, reason));
    } else {
      stop(Disposal.DROP, reason); // In bulk, since a callback may wait for another future.
    }
  }

  /** Shuts down, calls {@code shutdownNow} after the time-out, and reports on the tasks. */
  public ShutdownReport shutdownGracefully(ExecutorService pool, Duration timeout) {
    if (Objects.requireNonNull(timeout, "timeout").isNegative()) {
      throw new IllegalArgumentException("timeout must be zero or more, but was " + timeout);
    }
    long completedBefore = ((ThreadPoolExecutor) pool).getCompletedTaskCount();
    List<Runnable> neverStarted = List.of();
    pool.shutdown();
    if (!awaitQuietly(pool, TimeUnit.NANOSECONDS.convert(timeout))) {
      neverStarted = pool.shutdownNow();
      awaitQuietly(pool, GRACE_NANOS);
    }
    boolean ended = pool.isTerminated();
    long finished = ((ThreadPoolExecutor) pool).getCompletedTaskCount() - completedBefore;
    return new ShutdownReport(ended, finished, neverStarted, engine.snapshots().runningTasks());
  }

  private static boolean awaitQuietly(ExecutorService pool, long nanos) {
    try {
      return pool.awaitTermination(nanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
