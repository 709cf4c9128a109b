package dev.millrace.sizing;

import dev.millrace.internal.sizing.Bounds;
import dev.millrace.internal.sizing.Controller;
import dev.millrace.internal.sizing.Decision;
import dev.millrace.internal.sizing.Sample;
import dev.millrace.internal.sizing.Tasks;
import dev.millrace.sizing.Task.Worker;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The real controller, steering a simulated pool on a simulated machine. */
final class SimulatedPool {
  private static final double TICK_SECONDS = 0.05;

  /** Successes a second, and the busy threads, over a stretch of time. */
  record Score(double throughput, double meanBusy, int peakBusy) {}

  private record Queued(Load load, double at) {}

  private record Wait(double from, double seconds) {}

  final Machine machine;
  final Controller controller;
  final List<Decision> decisions = new ArrayList<>();

  private final List<Wait> waits = new ArrayList<>();
  private final Deque<Queued> queue = new ArrayDeque<>();
  private final Set<Worker> busy = new HashSet<>();
  private Bounds bounds;
  private Load endless;
  private int peakBusy;
  private double busySeconds;
  private double busySince;
  private long succeeded;
  private boolean sampleRequested;

  // Since the last sample.
  private double sampledAt;
  private double cpuBefore;
  private long completed;
  private long failed;

  SimulatedPool(int cpus, int min, int max, long seed) {
    machine = new Machine(cpus, seed);
    bounds = new Bounds(min, max, cpus, cpus, 0);
    controller = new Controller(bounds, machine.random.split());
    machine.after(TICK_SECONDS, this::tick);
  }

  /** Returns a pool of 1 to 128 threads on two CPUs. */
  static SimulatedPool selfSizing(long seed) {
    return new SimulatedPool(2, 1, 128, seed);
  }

  /** Returns a pool with the builder's bounds, on two CPUs. */
  static SimulatedPool byDefault(long seed) {
    return new SimulatedPool(2, 1, 256, seed);
  }

  static SimulatedPool fixed(int threads, long seed) {
    return new SimulatedPool(2, threads, threads, seed);
  }

  /** Keeps 1,000 tasks of this load in the queue from now on; null ends that. */
  SimulatedPool saturate(Load load) {
    endless = load;
    dispatch();
    return this;
  }

  void submit(int count, Load load) {
    for (int i = 0; i < count; i++) {
      queue.add(new Queued(load, machine.now()));
    }
    dispatch();
  }

  /** Submits tasks at random, at a mean rate, until a time. */
  void arrivals(double perSecond, double until, Load load) {
    if (machine.now() < until) {
      submit(1, load);
      machine.after(
          machine.random.nextExponential() / perSecond, () -> arrivals(perSecond, until, load));
    }
  }

  void resize(int min, int max) {
    bounds = new Bounds(min, max, machine.cpus, machine.cpus, bounds.delaySeconds());
  }

  /** Tells the controller of a maxQueueDelay. This pool refuses nothing all the same. */
  SimulatedPool withDelay(double seconds) {
    bounds = new Bounds(bounds.min(), bounds.max(), bounds.start(), bounds.cpus(), seconds);
    return this;
  }

  int unfinished() {
    return queue.size() + busy.size();
  }

  /**
   * Returns a quantile of the waits of the tasks that were submitted from a time on. One that is
   * still queued counts with its wait so far.
   */
  double waitSeconds(double since, double quantile) {
    double[] sorted =
        Stream.concat(
                waits.stream(),
                queue.stream().map(task -> new Wait(task.at, machine.now() - task.at)))
            .filter(wait -> wait.from >= since)
            .mapToDouble(Wait::seconds)
            .sorted()
            .toArray();
    return sorted[(int) (quantile * (sorted.length - 1))];
  }

  Score run(double seconds) {
    countBusyTime();
    busySeconds = 0;
    succeeded = 0;
    peakBusy = busy.size();
    machine.run(seconds);
    countBusyTime();
    return new Score(succeeded / seconds, busySeconds / seconds, peakBusy);
  }

  /** Runs for 30 s, and scores the last 20. */
  Score score() {
    run(10);
    return run(20);
  }

  private long waiting() {
    return queue.size() + (endless == null ? 0 : 1_000L);
  }

  private void dispatch() {
    while (busy.size() < controller.limit() && waiting() > 0) {
      Queued next = queue.poll();
      if (next != null) {
        waits.add(new Wait(next.at(), machine.now() - next.at()));
      }
      countBusyTime();
      Worker worker = new Worker();
      busy.add(worker);
      peakBusy = Math.max(peakBusy, busy.size());
      (next == null ? endless : next.load())
          .start(machine, new Task(worker, success -> end(worker, success)));
    }
    double pause = controller.pauseSeconds();
    if (!sampleRequested
        && pause < TICK_SECONDS
        && (waiting() > 0 || controller.isFollowingSurge())) {
      sampleRequested = true;
      machine.after(
          Math.max(sampledAt + pause - machine.now(), 0) + lateness(),
          () -> {
            sampleRequested = false;
            sample();
          });
    }
  }

  private void end(Worker worker, boolean success) {
    countBusyTime();
    busy.remove(worker);
    completed++;
    succeeded += success ? 1 : 0;
    failed += success ? 0 : 1;
    dispatch();
  }

  private void countBusyTime() {
    busySeconds += busy.size() * (machine.now() - busySince);
    busySince = machine.now();
  }

  private void tick() {
    if (!sampleRequested) {
      sample();
    }
    machine.after(TICK_SECONDS + lateness(), this::tick);
  }

  private double lateness() {
    return machine.random.nextExponential() / 2_000;
  }

  private void sample() {
    double now = machine.now();
    busy.forEach(
        worker -> worker.firstSeen = Double.isNaN(worker.firstSeen) ? now : worker.firstSeen);
    DoubleStream running = busy.stream().mapToDouble(worker -> worker.firstSeen).sorted();
    DoubleStream computing =
        machine.computers().mapToDouble(task -> ((Task) task).worker().firstSeen);
    Decision decision =
        controller.next(
            new Sample(
                now,
                now - sampledAt,
                completed,
                failed,
                machine.cpuSeconds() - cpuBefore,
                new Tasks(running.toArray()),
                new Tasks(computing.toArray()),
                waiting()),
            bounds);
    if (decision != null) {
      decisions.add(decision);
    }
    sampledAt = now;
    cpuBefore = machine.cpuSeconds();
    completed = 0;
    failed = 0;
    dispatch();
  }
}
