package dev.millrace.sizing;

import dev.millrace.internal.sizing.Bounds;
import dev.millrace.internal.sizing.Controller;
import dev.millrace.internal.sizing.Sample;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The real controller, steering a simulated pool on a simulated machine. */
final class SimulatedPool {
  /** Successes a second, and the busy threads, over a stretch of time. */
  record Score(double throughput, double meanBusy, int peakBusy) {}

  private record Queued(Load load, double at) {}

  final Machine machine;
  final Controller controller;

  /** How long each submitted task was queued. */
  final List<Double> waits = new ArrayList<>();

  private final Deque<Queued> queue = new ArrayDeque<>();
  private Bounds bounds;
  private Load endless;
  private int busy;
  private int peakBusy;
  private double busySeconds;
  private double busySince;
  private long succeeded;

  // Since the last sample.
  private double sampledAt;
  private double cpuBefore;
  private long arrived;
  private long completed;
  private long failed;

  SimulatedPool(int cpus, int min, int max, long seed) {
    machine = new Machine(cpus, seed);
    bounds = new Bounds(min, max, cpus, cpus);
    controller = new Controller(bounds, machine.random.split());
    machine.after(0.004, this::sample);
  }

  /** Returns a pool of 1 to 128 threads on two CPUs. */
  static SimulatedPool selfSizing(long seed) {
    return new SimulatedPool(2, 1, 128, seed);
  }

  static SimulatedPool fixed(int threads, long seed) {
    return new SimulatedPool(2, threads, threads, seed);
  }

  /** Keeps the queue full of this load from now on; null ends that. */
  SimulatedPool saturate(Load load) {
    endless = load;
    dispatch();
    return this;
  }

  void submit(int count, Load load) {
    for (int i = 0; i < count; i++) {
      queue.add(new Queued(load, machine.now()));
    }
    arrived += count;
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
    bounds = new Bounds(min, max, machine.cpus, machine.cpus);
  }

  int unfinished() {
    return queue.size() + busy;
  }

  Score run(double seconds) {
    addBusy(0);
    busySeconds = 0;
    succeeded = 0;
    peakBusy = busy;
    machine.run(seconds);
    addBusy(0);
    return new Score(succeeded / seconds, busySeconds / seconds, peakBusy);
  }

  /** Runs for 30 s, and scores the last 20. */
  Score score() {
    run(10);
    return run(20);
  }

  private void dispatch() {
    while (busy < controller.limit() && (endless != null || !queue.isEmpty())) {
      Queued next = queue.poll();
      if (next != null) {
        waits.add(machine.now() - next.at());
      } else {
        arrived++;
      }
      addBusy(1);
      (next == null ? endless : next.load()).start(machine, this::end);
    }
  }

  private void end(boolean success) {
    addBusy(-1);
    completed++;
    succeeded += success ? 1 : 0;
    failed += success ? 0 : 1;
    dispatch();
  }

  private void addBusy(int change) {
    busySeconds += busy * (machine.now() - busySince);
    busySince = machine.now();
    busy += change;
    peakBusy = Math.max(peakBusy, busy);
  }

  private void sample() {
    controller.next(
        new Sample(
            machine.now() - sampledAt,
            arrived,
            completed,
            failed,
            machine.cpuSeconds() - cpuBefore,
            busy,
            machine.computing(),
            endless != null || !queue.isEmpty()),
        bounds);
    sampledAt = machine.now();
    cpuBefore = machine.cpuSeconds();
    arrived = 0;
    completed = 0;
    failed = 0;
    dispatch();
    double lateness = machine.random.nextExponential() / 1000;
    machine.after((controller.isRamping() ? 0.004 : 0.05) + lateness, this::sample);
  }
}
