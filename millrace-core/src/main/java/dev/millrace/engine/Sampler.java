package dev.millrace.engine;

import dev.millrace.internal.sizing.Sample;
import dev.millrace.internal.sizing.Window;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;

/**
 * Looks at a pool from the outside, so that measuring costs its tasks nothing, and remembers the
 * last few seconds in which it had work. It never touches a user's queue. Not thread-safe.
 */
final class Sampler {
  /** A longer gap between two looks is a pause of the whole process. */
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private static final long CPU_COUNT_NANOS = TimeUnit.SECONDS.toNanos(5);
  private static final double STRETCH_SECONDS = 0.5;
  private static final int STRETCHES = 8;

  /** How many busy workers are examined at one look; they stand for the rest. */
  private static final int MAX_EXAMINED = 32;

  private static final double METER_ON_LOAD = 0.5;
  private static final double METER_OFF_LOAD = 0.02;

  final TaskTypes types = new TaskTypes();

  private final Engine engine;
  private final boolean steers;
  private final CpuMeter meter = new CpuMeter();
  private final Deque<Window> stretches = new ArrayDeque<>(STRETCHES);
  private Window stretch = Window.EMPTY;

  private int cpus = Runtime.getRuntime().availableProcessors();
  private long cpusCountedAt = System.nanoTime();

  // As of the last look; the first finds a gap.
  private long lookedAt = System.nanoTime() - PAUSE_NANOS;
  private boolean wasIdle = true;
  private long completedBefore;
  private long failedBefore;
  private long refusedBefore;
  private long insideBefore;

  /** The busy workers, smoothed over a few looks. */
  private double load;

  /** Whether threads are examined and their clocks read. At light load, that would show. */
  private boolean metering;

  // Counted during a look.
  private int examined;
  private int computing;

  /** If it does not steer a controller, it reads the CPU clocks only once in a stretch. */
  Sampler(Engine engine, boolean steers) {
    this.engine = engine;
    this.steers = steers;
  }

  Sample look() {
    long now = System.nanoTime();
    // An idle pool is not looked at, and when in the gap its work began is not known.
    boolean gap = now - lookedAt > (wasIdle ? 2 * Housekeeper.TICK_NANOS : PAUSE_NANOS);
    double seconds = gap ? 0 : (now - lookedAt) / 1e9;
    lookedAt = now;

    long completed = engine.roster.completed() - completedBefore;
    long failed = Math.min(engine.roster.total(Count.FAILED) - failedBefore, completed);
    completedBefore += completed;
    failedBefore += failed;
    int busy = engine.roster.count(worker -> !worker.thread.isWaiting());
    wasIdle = busy == 0 && completed == 0;

    long waiting = busy == 0 ? 0 : waiting(busy);
    long refused = busy == 0 && !steers ? 0 : refusedSinceLast();
    long arrived = completed + refused + busy + waiting - insideBefore;
    insideBefore = busy + waiting;
    int needed = Math.max(engine.state.workers(), steers ? engine.crew.sizes().limit() : 1);
    boolean backlogged = refused > 0 || (waiting > 0 && busy >= needed);

    boolean wasMetering = metering && !gap;
    load += (busy - load) / 4;
    metering = (steers && backlogged) || load > (metering ? METER_OFF_LOAD : METER_ON_LOAD);
    double wantCpu = metering ? countComputing(busy) : 0;
    double cpuSeconds = metering && !wasIdle ? readCpu(wasMetering, wantCpu, seconds) : 0;

    Sample sample =
        gap
            ? new Sample(0, 0, 0, 0, 0, busy, wantCpu, backlogged)
            : new Sample(
                seconds, arrived, completed, failed, cpuSeconds, busy, wantCpu, backlogged);
    if (!wasIdle) {
      remember(sample);
    }
    return sample;
  }

  private double countComputing(int busy) {
    examined = 0;
    computing = 0;
    engine.roster.any(this::examine);
    return examined == 0 ? 0 : (double) computing * busy / examined;
  }

  /** Returns whether enough workers have been examined. */
  private boolean examine(Worker worker) {
    Thread thread = worker.thread.get();
    if (thread != null && !worker.thread.isWaiting() && !worker.isStandIn()) {
      Runnable entry = worker.entry();
      boolean computes = CpuMeter.isComputing(thread);
      examined++;
      computing += computes ? 1 : 0;
      if (entry != null) {
        types.sight(entry, computes);
      }
    }
    return examined == MAX_EXAMINED;
  }

  /** Returns the CPU seconds to report: from the clocks, or else from how many threads compute. */
  private double readCpu(boolean hasBaseline, double wantCpu, double seconds) {
    if (lookedAt - cpusCountedAt > CPU_COUNT_NANOS) {
      cpus = Runtime.getRuntime().availableProcessors(); // A container's limit can change.
      cpusCountedAt = lookedAt;
    }
    boolean due = steers || !hasBaseline || stretch.seconds() + seconds >= STRETCH_SECONDS;
    long nanos = due ? meter.nanosSinceLast(engine.roster) : 0;
    return hasBaseline && !meter.isBlind() ? nanos / 1e9 : Math.min(wantCpu, cpus) * seconds;
  }

  /** Returns how many tasks wait; for a queue that may not be asked, 1 if some probably do. */
  private long waiting(int busy) {
    TaskQueue queue = engine.queue;
    if (!queue.countsIdleWorkers()) {
      return busy >= engine.crew.sizes().core() ? 1 : 0;
    }
    // The backlog leaves out a task that is meant for a worker which a hook holds up.
    return Math.max(queue.backlog(), queue.hasDue() ? 1 : 0) + queue.waitingSubmitters();
  }

  private long refusedSinceLast() {
    Figures figures = engine.figures;
    long before = refusedBefore;
    refusedBefore =
        figures.total(Count.REJECTED)
            + figures.total(Count.RAN_IN_CALLER)
            + figures.total(Count.DROPPED)
            + figures.total(Count.HANDED_OFF);
    return engine.state.isRunning() ? refusedBefore - before : 0;
  }

  private void remember(Sample sample) {
    stretch = stretch.plus(sample);
    if (stretch.seconds() >= STRETCH_SECONDS) {
      if (stretches.size() == STRETCHES) {
        stretches.removeFirst();
      }
      stretches.addLast(stretch);
      stretch = Window.EMPTY;
    }
  }

  /** Returns the last few seconds in which the pool had work. */
  Window recent() {
    return stretches.stream().reduce(Window.EMPTY, Window::plus);
  }

  boolean isMetering() {
    return metering;
  }

  int cpus() {
    return cpus;
  }
}
