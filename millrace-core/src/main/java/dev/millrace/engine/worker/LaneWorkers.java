package dev.millrace.engine.worker;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.lane.LaneHost;
import dev.millrace.engine.lane.LaneQueue;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.PermitHolder;
import dev.millrace.engine.queue.PlainQueue;
import dev.millrace.engine.state.RunState;
import java.util.ArrayList;
import java.util.List;

/** Finds workers for the lanes' tasks, and tells the lanes what the workers are doing. */
public final class LaneWorkers implements LaneHost {
  private final WorkerPool workers;
  private final PlainQueue plain;

  public LaneWorkers(WorkerPool workers, PlainQueue plain) {
    this.workers = workers;
    this.plain = plain;
  }

  @Override
  public void signalWorker() {
    try {
      int woken = wakeWorker();
      if (workers.needsWorker()) {
        workers.startMissingWorkers(0, 1); // That worker signals the next.
      } else if (workers.state.workers() < workers.config.get().limit
          && workers.queue.backlog() - woken > plain.capacity()) {
        workers.tryStartWorker(Integer.MAX_VALUE); // As for a task that the queue has refused.
      }
    } catch (VirtualMachineError noRoom) {
      workers.maintenance.request(); // Each tick signals again.
    }
  }

  /** Wakes an idle worker, if any. Returns 1 for one that the queue's backlog does not reflect. */
  public int wakeWorker() {
    return plain.tryWakeWorker() ? 0 : workers.registry.wakeIdle(1);
  }

  @Override
  public void roomFreed() {
    plain.roomFreed();
  }

  @Override
  public long firstPlainArrival() {
    return plain.firstArrival();
  }

  @Override
  public int freeThreads() {
    PoolConfig config = workers.config.get();
    return config.max
        - (config.virtualThreads ? busyByCounts() : workers.registry.count(LaneWorkers::isBusy));
  }

  /** Errs low, since a worker may start or retire between the reads. */
  private int busyByCounts() {
    int before = RunState.settledOf(workers.state.word());
    long idle = Math.max(-plain.backlog(), 0);
    return (int) (Math.min(before, RunState.settledOf(workers.state.word())) - idle);
  }

  @Override
  public List<? extends PermitHolder> finishingHolders() {
    return workers.registry.finishing();
  }

  private static boolean isBusy(Worker worker) {
    return worker.isActive() && !worker.isMarkedIdle() && !worker.isSpare();
  }

  @Override
  public List<PermitHolder> holdersIn(LaneQueue lane) {
    List<PermitHolder> holders = new ArrayList<>();
    workers.registry.forEach(
        worker -> {
          LaneTask task = worker.permit();
          if (task != null && task.lane == lane) {
            holders.add(worker);
          }
        });
    return holders;
  }
}
