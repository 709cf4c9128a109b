package dev.millrace.engine;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.PoolCounters;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.RunningTaskAccess.Entered;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.RunningTask;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Computes the pool's getters and statistics, without taking any of the engine's locks. */
public final class Snapshots {
  private final Engine engine;

  Snapshots(Engine engine) {
    this.engine = engine;
  }

  /** Returns the number of workers and spare threads. */
  public int threads() {
    return engine.registry.threadCount();
  }

  public int largestThreads() {
    return engine.registry.largestSize(threads());
  }

  public int activeThreads() {
    return engine.registry.activeCount();
  }

  /** Returns the number of tasks that have ended on a worker. */
  public long completedTasks() {
    return engine.registry.completed();
  }

  /** Returns completed + active + queued, including tasks being handed to idle workers. */
  public long taskCount() {
    // Read completed, active and then queued, so that a task that moves on is never counted twice.
    long started = completedTasks() + activeThreads();
    Lanes lanes = engine.queue.lanes();
    started += lanes == null ? 0 : lanes.queued();
    if (!engine.queue.countsIdleWorkers()) {
      return started + engine.queue.plainBacklog();
    }
    long idle = engine.registry.markedIdleCount();
    return started
        + (engine.queue.hasPlainTask() ? Math.max(engine.queue.plainBacklog() + idle, 0) : 0);
  }

  List<Runnable> runningTasks() {
    List<Runnable> tasks = new ArrayList<>();
    engine.registry.forEach(
        worker -> {
          Runnable entry = worker.entry();
          if (entry != null) {
            tasks.add(QueuedTask.taskOf(entry));
          }
        });
    return tasks;
  }

  /** Returns the running tasks, oldest first. */
  public List<RunningTask> running(boolean withStacks) {
    List<RunningTask> tasks = new ArrayList<>();
    for (WorkerRegistry.Running running : engine.registry.running()) {
      String id = running.runId(); // First, so that it is never for a later run than the stack.
      Entered entered = running.worker().entered();
      Object task =
          entered != null
              ? entered.name
              : EventDispatcher.shown(engine.wrappers.inspect(running.entry()).userTask());
      Thread thread = running.thread();
      List<StackTraceElement> stack = withStacks ? List.of(thread.getStackTrace()) : List.of();
      // If the task has ended meanwhile, the age and the stack may belong to the next task.
      if (id != null && running.stillRuns().getAsBoolean()) {
        tasks.add(
            new RunningTask(
                id, task, thread.getName(), Duration.ofNanos(running.ageNanos()), stack));
      }
    }
    return List.copyOf(tasks);
  }

  /** Interrupts a run that {@link #running} has listed, and returns whether it was under way. */
  public boolean interrupt(String runId) {
    return engine.registry.interruptRun(runId);
  }

  public PoolStats stats() {
    PoolConfig config = engine.config.get();
    int threads = threads();
    PoolCounters counters = engine.counters;
    return new PoolStats(
        engine.traits.name(),
        threads,
        Math.min(activeThreads(), threads),
        engine.registry.largestSize(threads),
        config.core,
        config.max,
        engine.queue.size(),
        engine.queue.capacity(),
        total(Outcome.SUCCEEDED),
        total(Outcome.FAILED),
        total(Outcome.CANCELLED),
        total(Outcome.REJECTED),
        counters.total(Outcome.RAN_IN_CALLER),
        counters.total(Outcome.DROPPED),
        counters.total(Outcome.HANDED_OFF),
        counters.total(Outcome.RETURNED),
        counters.total(Outcome.REMOVED),
        counters.queueTimeouts.sum(),
        counters.runTimeouts.sum(),
        counters.ranLate.sum(),
        counters.missedRuns.sum());
  }

  public List<KindStats> kinds() {
    return KindSnapshots.of(engine);
  }

  public List<LaneStats> lanes() {
    LaneRegistry lanes = engine.laneRegistry();
    return lanes == null
        ? List.of()
        : lanes.all().stream().filter(lane -> lane.name != null).map(lanes::stats).toList();
  }

  private long total(Outcome outcome) {
    return engine.counters.total(outcome) + engine.registry.total(outcome);
  }

  public Duration oldestQueuedAge() {
    return Duration.ofNanos(Math.max(engine.queue.oldestWaitNanos(), 0));
  }

  /** Returns the pool's {@code toString}: its identity, then its state and main counts. */
  public String describe(Object pool) {
    int state = engine.state.state();
    return String.format(
        "%s@%x[%s, pool size = %s, active threads = %s, queued tasks = %s, completed tasks = %s,"
            + " name = %s]",
        pool.getClass().getName(),
        System.identityHashCode(pool),
        state == RunState.RUNNING
            ? "Running"
            : state == RunState.TERMINATED ? "Terminated" : "Shutting down",
        threads(),
        activeThreads(),
        engine.queue.size(),
        completedTasks(),
        engine.traits.name());
  }
}
