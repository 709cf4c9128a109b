package dev.millrace.engine;

import dev.millrace.engine.config.LaneConfig;
import dev.millrace.engine.execution.TaskCompletion.Disposal;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.lane.LaneQueue;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LaneShutdown;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.lane.PermitLending;
import dev.millrace.engine.lane.Room;
import dev.millrace.engine.queue.PoolQueue;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.worker.LaneWorkers;
import dev.millrace.internal.limit.QueueDelay;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.wait.BackoffLock;
import dev.millrace.stats.LaneStats;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** The parts that a pool needs once it has a lane, and the operations of a lane's public face. */
public final class LaneParts {
  final LaneRegistry registry;
  private final Engine engine;

  /** The caller makes sure that a pool has only one. */
  LaneParts(Engine engine, PoolQueue queue) {
    this.engine = engine;
    LaneWorkers workers = new LaneWorkers(engine.workers, queue.plain());
    Lanes lanes = new Lanes(engine.state, engine.helpers.rates, workers);
    registry = new LaneRegistry(lanes, engine.config);
    engine.placement.attach(registry, workers);
    queue.attach(registry);
  }

  /** Loads every class that the lanes use under their lock, where loading must not fail. */
  static void preload() {
    Preload.beforeFirstUse(
        Lanes.class,
        BackoffLock.class,
        LaneRegistry.class,
        LaneQueue.class,
        LaneTask.class,
        LaneShutdown.class,
        LaneConfig.class,
        PermitLending.class,
        QueueDelay.class,
        LockSupport.class,
        Room.class);
    Preload.beforeFirstUse(Room.Shortage.class);
  }

  /** Returns the lane of a name, making it if it is new. */
  public LaneQueue named(String name) {
    return registry.named(name, engine.kinds::forLane);
  }

  public void setPerKey(LaneQueue lane, int perKey) {
    registry.setPerKey(lane, perKey);
  }

  public LaneStats stats(LaneQueue lane) {
    return registry.stats(lane);
  }

  /** Stops a lane, and returns its queued tasks as the pool's {@code shutdownNow} would. */
  public List<Runnable> shutdownNow(LaneQueue lane) {
    return stop(lane, engine.traits.cancelsRemovedTasks() ? Disposal.CANCEL : Disposal.HAND_OVER);
  }

  private List<Runnable> stop(LaneQueue lane, Disposal disposal) {
    // A task that has left the lane is lost unless every later step succeeds.
    StackGuard.checkForPoolChange();
    HeapGuard.check();
    List<Runnable> queued = new ArrayList<>();
    engine.guard.runHeld(
        () ->
            LaneShutdown.shutdownNow(
                lane,
                queued,
                engine.events::interrupt,
                () ->
                    engine.completion.endAll(
                        queued, Outcome.RETURNED, disposal, "its lane was stopped")));
    queued.replaceAll(engine.wrappers::unwrap);
    return queued;
  }

  /** Waits for a lane to terminate. A worker that waits may lend its slot to the lane's tasks. */
  public boolean awaitTermination(LaneQueue lane, long nanos) throws InterruptedException {
    engine.shutdown.ensureTicks();
    return engine.nestedWaits.await(
        null,
        child -> child.lane instanceof LaneTask task && task.lane == lane,
        nanos,
        () -> !LaneShutdown.isTerminated(lane),
        slice -> LaneShutdown.awaitTermination(lane, slice));
  }

  public void close(LaneQueue lane) {
    LaneShutdown.shutdown(lane);
    boolean interrupted = false;
    while (!LaneShutdown.isTerminated(lane) && !LaneShutdown.isCallerIn(lane)) {
      try {
        ClockedPool clock = engine.clock;
        if (clock != null) {
          clock.advanceWhile(() -> !LaneShutdown.isTerminated(lane));
        }
        awaitTermination(lane, clock == null ? Deadline.FOREVER : ClockedPool.CLOSE_SLICE_NANOS);
      } catch (InterruptedException e) {
        interrupted = true;
        stop(lane, Disposal.DROP);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
