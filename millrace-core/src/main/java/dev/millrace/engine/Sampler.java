package dev.millrace.engine;

import dev.millrace.internal.sizing.Sample;
import dev.millrace.internal.sizing.Tasks;
import dev.millrace.internal.sizing.Window;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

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

  /** Of how many tasks the type is noted at one look; they stand for the rest. */
  private static final int MAX_TYPED = 32;

  private static final double METER_ON_LOAD = 0.5;
  private static final double METER_OFF_LOAD = 0.02;

  final TaskTypes types = new TaskTypes();

  private final Engine engine;
  private final boolean steers;
  private final long origin = System.nanoTime();
  private final CpuMeter meter = new CpuMeter();
  private final Deque<Window> stretches = new ArrayDeque<>(STRETCHES);
  private Window stretch = Window.EMPTY;

  private int cpus = Runtime.getRuntime().availableProcessors();
  private long cpusCountedAt = System.nanoTime();

  // As of the last look; the first finds a gap.
  private long lookedAt = System.nanoTime() - PAUSE_NANOS;
  private @Nullable Sample previous;
  private boolean wasIdle = true;
  private long completedBefore;
  private long failedBefore;
  private long refusedBefore;

  /** The busy workers, smoothed over a few looks. */
  private double load;

  /** Whether threads are examined and their clocks read. At light load, that would show. */
  private boolean metering;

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
    List<Roster.Seat> seats = new ArrayList<>();
    for (Roster.Seat seat : engine.roster.seats()) {
      Worker worker = seat.worker();
      if (worker != null && !worker.isSpare() && !worker.thread.isWaiting()) {
        seats.add(seat);
      }
    }
    int busy = seats.size();
    double[] firstSeen = new double[busy];
    for (int i = 0; i < busy; i++) {
      firstSeen[i] = Math.min(timeOf(seats.get(i).sight(now)), timeOf(now));
    }
    wasIdle = busy == 0 && completed == 0;

    int needed = Math.max(engine.state.workers(), steers ? engine.crew.sizes().limit() : 1);
    long refused = busy == 0 && !steers ? 0 : refusedSinceLast();
    long waiting = refused + (busy >= needed ? waiting(busy) : 0);

    boolean wasMetering = metering && !gap;
    load += (busy - load) / 4;
    metering = (steers && waiting > 0) || load > (metering ? METER_OFF_LOAD : METER_ON_LOAD);
    double cpuSeconds = 0;
    Tasks computing = Tasks.NONE;
    if (metering && !wasIdle) {
      cpuSeconds = readClocks(wasMetering, seconds);
      computing =
          findComputing(seats, firstSeen, steers && meter.recentCpus() > Window.CPU_BUSY * cpus);
      if (!wasMetering || meter.isBlind()) {
        cpuSeconds = Math.min(computing.count(), cpus) * seconds;
      }
    }

    Tasks running = new Tasks(firstSeen);
    Sample sample =
        gap
            ? new Sample(timeOf(now), 0, 0, 0, 0, running, computing, waiting)
            : new Sample(
                timeOf(now), seconds, completed, failed, cpuSeconds, running, computing, waiting);
    if (!wasIdle) {
      remember(sample);
    }
    previous = sample;
    return sample;
  }

  private double timeOf(long nanoTime) {
    return (nanoTime - origin) / 1e9;
  }

  /** Returns those of the seats' tasks that have a CPU or want one, and notes their types. */
  private Tasks findComputing(List<Roster.Seat> seats, double[] firstSeen, boolean cpusBusy) {
    @Nullable Thread[] threads = new Thread[seats.size()];
    @Nullable Runnable[] entries = new Runnable[seats.size()];
    for (int i = 0; i < threads.length; i++) {
      Worker worker = seats.get(i).worker();
      if (worker != null) {
        Worker inSlot = worker.innermost();
        threads[i] = inSlot.thread.get();
        entries[i] = inSlot.entry();
      }
    }
    boolean[] computes = meter.areComputing(threads, cpusBusy);
    double[] computing = new double[threads.length];
    int count = 0;
    for (int i = 0; i < threads.length; i++) {
      if (computes[i]) {
        computing[count++] = firstSeen[i];
      }
      Runnable entry = entries[i];
      if (i < MAX_TYPED && entry != null) {
        types.sight(entry, computes[i]);
      }
    }
    return new Tasks(Arrays.copyOf(computing, count));
  }

  /** Returns the CPU seconds since the clocks were last read, or 0 if that is not due. */
  private double readClocks(boolean hasBaseline, double seconds) {
    if (lookedAt - cpusCountedAt > CPU_COUNT_NANOS) {
      cpus = Runtime.getRuntime().availableProcessors(); // A container's limit can change.
      cpusCountedAt = lookedAt;
    }
    boolean due = steers || !hasBaseline || stretch.seconds() + seconds >= STRETCH_SECONDS;
    long nanos = due ? meter.nanosSinceLast(engine.roster, lookedAt) : 0;
    return hasBaseline ? nanos / 1e9 : 0;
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
    // A backlog brings a sample forward, so the time until then was like its start, not its end.
    Sample start = previous == null ? sample : previous;
    stretch =
        stretch.plus(
            new Sample(
                sample.time(),
                sample.seconds(),
                sample.completed(),
                sample.failed(),
                sample.cpuSeconds(),
                start.running(),
                start.computing(),
                start.waiting()));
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
