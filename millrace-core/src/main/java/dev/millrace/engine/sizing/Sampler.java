package dev.millrace.engine.sizing;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.queue.QueueState;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.PoolCounters;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.PooledRegistry;
import dev.millrace.engine.worker.Worker;
import dev.millrace.engine.worker.WorkerStats;
import dev.millrace.internal.sizing.Sample;
import dev.millrace.internal.sizing.Tasks;
import dev.millrace.internal.sizing.Window;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Samples a pool from another thread, so that measuring costs its tasks nothing, and keeps the last
 * few seconds in which the pool had work. It never calls a user's queue. Not thread-safe.
 */
final class Sampler {
  /** A longer gap between two samples is a pause of the whole process. */
  private static final long PAUSE_NANOS = 500_000_000;

  private static final long CPU_COUNT_NANOS = 5_000_000_000L;

  private static final double METER_ON_LOAD = 0.5;
  private static final double METER_OFF_LOAD = 0.02;

  final RecentWork work = new RecentWork();

  private final LiveConfig config;
  private final RunState state;
  private final QueueState queue;
  private final PooledRegistry registry;
  private final PoolCounters counters;

  /** Whether a controller gets the samples. If not, the CPU clocks are read once per period. */
  private final boolean selfSizing;

  private final long origin = System.nanoTime();
  private final CpuMeter meter = new CpuMeter();

  private int cpus = Runtime.getRuntime().availableProcessors();
  private long cpusCountedAt = System.nanoTime();

  // As of the last sample. The initial time makes the first sample count as one after a pause.
  private long sampledAt = System.nanoTime() - PAUSE_NANOS;
  private @Nullable Sample previous;
  private boolean wasIdle = true;
  private long completedBefore;
  private long failedBefore;
  private long refusedBefore;

  /** A moving average of the number of busy workers. */
  private double load;

  /** Whether thread states and CPU clocks are read. That costs too much at light load. */
  private boolean metering;

  Sampler(
      LiveConfig config,
      RunState state,
      QueueState queue,
      PooledRegistry registry,
      PoolCounters counters) {
    this.config = config;
    this.state = state;
    this.queue = queue;
    this.registry = registry;
    this.counters = counters;
    this.selfSizing = config.get().autoSize;
  }

  /**
   * Takes a sample. {@code heldByLimit} tasks wait for the limit without showing in the backlog.
   */
  Sample sample(int heldByLimit) {
    long now = System.nanoTime();
    // An idle pool is not sampled, so after a gap it is not known when its work began.
    boolean gap = now - sampledAt > (wasIdle ? 2 * Maintenance.TICK_NANOS : PAUSE_NANOS);
    double seconds = gap ? 0 : (now - sampledAt) / 1e9;
    sampledAt = now;

    long completed = registry.completed() - completedBefore;
    long failed = Math.min(registry.total(Outcome.FAILED) - failedBefore, completed);
    completedBefore += completed;
    failedBefore += failed;
    List<WorkerStats> busyWorkers = new ArrayList<>();
    for (WorkerStats stats : registry.allStats()) {
      Worker worker = stats.worker();
      if (worker != null && !worker.isSpare() && !worker.thread.isWaiting()) {
        busyWorkers.add(stats);
      }
    }
    int busy = busyWorkers.size();
    double[] firstSeen = new double[busy];
    for (int i = 0; i < busy; i++) {
      firstSeen[i] = Math.min(timeOf(busyWorkers.get(i).noteRunning(now)), timeOf(now));
    }
    wasIdle = busy == 0 && completed == 0;

    int needed = Math.max(state.workers(), selfSizing ? config.get().limit : 1);
    long refused = busy == 0 && !selfSizing ? 0 : refusedSinceLast();
    long waiting = refused + heldByLimit + (busy >= needed ? waiting(busy) : 0);

    boolean wasMetering = metering && !gap;
    load += (busy - load) / 4;
    metering = (selfSizing && waiting > 0) || load > (metering ? METER_OFF_LOAD : METER_ON_LOAD);
    double cpuSeconds = 0;
    Tasks computing = Tasks.none();
    if (metering && !wasIdle) {
      cpuSeconds = readClocks(wasMetering, seconds);
      computing =
          findComputing(
              busyWorkers, firstSeen, selfSizing && meter.recentCpus() > Window.CPU_BUSY * cpus);
      if (!wasMetering || meter.lacksClocks()) {
        cpuSeconds = Math.min(computing.count(), cpus) * seconds;
      }
    }

    Sample sample =
        new Sample(
            timeOf(now),
            seconds,
            gap ? 0 : completed,
            gap ? 0 : failed,
            cpuSeconds,
            new Tasks(firstSeen),
            computing,
            waiting);
    if (!wasIdle) {
      remember(sample);
    }
    previous = sample;
    return sample;
  }

  private double timeOf(long nanoTime) {
    return (nanoTime - origin) / 1e9;
  }

  /** Returns the tasks that are running or ready to run, and records the tasks' types. */
  private Tasks findComputing(List<WorkerStats> busyWorkers, double[] firstSeen, boolean cpusBusy) {
    double[] computing = new double[firstSeen.length];
    int count = 0;
    for (int i = 0; i < firstSeen.length; i++) {
      Worker worker = busyWorkers.get(i).worker();
      if (worker == null) {
        continue;
      }
      Worker inSlot = worker.innermost();
      Runnable entry = inSlot.entry();
      boolean computes = meter.isComputing(inSlot.thread.get(), cpusBusy);
      if (computes) {
        computing[count++] = firstSeen[i];
      }
      if (i < RecentWork.MAX_TYPED && entry != null) {
        PoolFuture<?> future = QueuedTask.futureOf(entry);
        work.sawTask(future == null ? QueuedTask.taskOf(entry) : future.task(), computes);
      }
    }
    return new Tasks(Arrays.copyOf(computing, count));
  }

  /** Returns the CPU seconds used since the last reading, or 0 if no reading is due. */
  private double readClocks(boolean hasBaseline, double seconds) {
    if (sampledAt - cpusCountedAt > CPU_COUNT_NANOS) {
      cpus = Runtime.getRuntime().availableProcessors(); // A container's limit can change.
      cpusCountedAt = sampledAt;
    }
    boolean due = selfSizing || !hasBaseline || work.endsPeriod(seconds);
    long nanos = due ? meter.nanosSinceLast(workerThreads(), sampledAt) : 0;
    return hasBaseline ? nanos / 1e9 : 0;
  }

  private List<Thread> workerThreads() {
    List<Thread> threads = new ArrayList<>();
    for (WorkerStats stats : registry.allStats()) {
      Worker worker = stats.worker();
      Thread thread = worker == null ? null : worker.thread.get();
      if (thread != null) {
        threads.add(thread);
      }
    }
    return threads;
  }

  /** Returns how many tasks wait. For a user's queue it guesses 0 or 1 from the busy count. */
  private long waiting(int busy) {
    if (!queue.countsIdleWorkers()) {
      return busy >= config.get().core ? 1 : 0;
    }
    // The backlog leaves out a task that is meant for a worker which is stuck in a hook.
    return Math.max(queue.backlog(), queue.hasDue() ? 1 : 0) + queue.waitingSubmitters();
  }

  private long refusedSinceLast() {
    long before = refusedBefore;
    long refused =
        counters.total(Outcome.REJECTED)
            + counters.total(Outcome.RAN_IN_CALLER)
            + counters.total(Outcome.DROPPED)
            + counters.total(Outcome.HANDED_OFF);
    // More threads would not help what a lane has refused. Read last, so that this errs low.
    Lanes lanes = queue.lanes();
    refusedBefore = Math.max(before, refused - (lanes == null ? 0 : lanes.overloads()));
    return state.isRunning() ? refusedBefore - before : 0;
  }

  private void remember(Sample sample) {
    // A new backlog triggers an early sample, so an interval is best described by the state at
    // its start.
    Sample start = previous == null ? sample : previous;
    work.add(
        Window.empty()
            .plus(
                new Sample(
                    sample.time(),
                    sample.seconds(),
                    sample.completed(),
                    sample.failed(),
                    sample.cpuSeconds(),
                    start.running(),
                    start.computing(),
                    start.waiting())));
  }

  /** Returns the last few seconds in which the pool had work. */
  Window recent() {
    return work.sum();
  }

  boolean wasIdle() {
    return wasIdle;
  }

  boolean wasBacklogged() {
    return previous != null && previous.isBacklogged();
  }

  boolean isMetering() {
    return metering;
  }

  int cpus() {
    return cpus;
  }
}
