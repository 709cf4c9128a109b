package dev.millrace.engine;

import dev.millrace.stats.PoolStats;
import dev.millrace.stats.RunningTask;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** Counts what happens off the workers, and answers every getter. Reading takes no lock of ours. */
public final class Figures {
  private static final String[] STATE_NAMES = {
    "Running", "Shutting down", "Shutting down", "Shutting down", "Terminated"
  };

  private final Engine engine;
  private final LongAdder[] counts = new LongAdder[Count.values().length];

  Figures(Engine engine) {
    this.engine = engine;
    for (int i = 0; i < counts.length; i++) {
      counts[i] = new LongAdder();
    }
  }

  void count(Count what) {
    count(what, 1);
  }

  void count(Count what, long times) {
    counts[what.index()].add(times);
  }

  long total(Count what) {
    return counts[what.index()].sum() + engine.roster.total(what);
  }

  /**
   * Returns the number of workers and spares. The idle spares of a pool that has ended are going.
   */
  public int threads() {
    return engine.state.state() >= RunState.TIDYING ? 0 : engine.roster.size();
  }

  /** Returns the most workers that there have been at once. */
  public int largestThreads() {
    return engine.roster.largestSize(threads());
  }

  /** Returns the number of workers that are running a task. */
  public int activeThreads() {
    return engine.roster.count(Worker::isActive);
  }

  /** Returns the number of tasks that have ended on a worker. */
  public long completedTasks() {
    return engine.roster.completed();
  }

  /** Returns completed + active + queued, with the tasks on their way to an idle worker. */
  public long taskCount() {
    // Read against the flow of tasks, so that one in transit is never counted twice.
    long started = completedTasks() + activeThreads();
    if (!engine.queue.countsIdleWorkers()) {
      return started + engine.queue.backlog();
    }
    long ready = engine.roster.count(Worker::isReady);
    return started + (engine.queue.isEmpty() ? 0 : Math.max(engine.queue.backlog() + ready, 0));
  }

  List<Runnable> runningTasks() {
    List<Runnable> tasks = new ArrayList<>();
    engine.roster.forEach(
        worker -> {
          Runnable entry = worker.entry();
          if (entry != null) {
            tasks.add(Envelope.taskOf(entry));
          }
        });
    return tasks;
  }

  /** Returns the running tasks, oldest first. */
  public List<RunningTask> running(boolean withStacks) {
    List<RunningTask> tasks = new ArrayList<>();
    long now = System.nanoTime();
    for (Roster.Seat seat : engine.roster.seats()) {
      long number = seat.completed();
      Worker worker = seat.worker();
      Runnable entry = worker == null ? null : worker.entry();
      Thread thread = worker == null ? null : worker.thread.get();
      if (entry == null || thread == null) {
        continue;
      }
      PoolFuture<?> future = engine.pairing.futureOf(entry);
      Object task = future == null ? Envelope.taskOf(entry) : future.task();
      List<StackTraceElement> stack = withStacks ? List.of(thread.getStackTrace()) : List.of();
      // If it has ended meanwhile, the age and the stack may be another task's.
      if (seat.completed() == number) {
        Duration age = Duration.ofNanos(seat.ageNanos(number, now));
        tasks.add(new RunningTask(task, thread.getName(), age, stack));
      }
    }
    tasks.sort(Comparator.comparing(RunningTask::age).reversed());
    return List.copyOf(tasks);
  }

  /** Returns a snapshot. */
  public PoolStats stats() {
    Sizes sizes = engine.crew.sizes();
    int threads = threads();
    return new PoolStats(
        engine.name,
        threads,
        Math.min(activeThreads(), threads),
        engine.roster.largestSize(threads),
        sizes.core(),
        sizes.max(),
        engine.queue.view().size(),
        engine.queue.capacity(),
        total(Count.SUCCEEDED),
        total(Count.FAILED),
        total(Count.CANCELLED),
        total(Count.REJECTED),
        total(Count.RAN_IN_CALLER),
        total(Count.DROPPED),
        total(Count.HANDED_OFF),
        total(Count.RETURNED),
        total(Count.REMOVED),
        total(Count.QUEUE_TIMEOUTS),
        total(Count.RUN_TIMEOUTS),
        total(Count.RAN_LATE),
        total(Count.MISSED_RUNS));
  }

  /** Returns the pool's {@code toString}: its identity, then its state and main figures. */
  public String describe(Object pool) {
    return String.format(
        "%s@%x[%s, pool size = %s, active threads = %s, queued tasks = %s, completed tasks = %s,"
            + " name = %s]",
        pool.getClass().getName(),
        System.identityHashCode(pool),
        STATE_NAMES[engine.state.state()],
        threads(),
        activeThreads(),
        engine.queue.view().size(),
        completedTasks(),
        engine.name);
  }
}
