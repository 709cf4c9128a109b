package dev.millrace.sizing;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Simulated time, and CPUs that are shared equally and run at a speed that wavers. */
final class Machine {
  private record Event(double at, Runnable action, Object owner) {}

  final int cpus;
  final SplittableRandom random;

  private final PriorityQueue<Event> timers = byTime();

  /** Ordered by the {@link #progress} at which each is done. */
  private final PriorityQueue<Event> computations = byTime();

  private double now;
  private double progress;
  private double cpuSeconds;
  private double speed = 1;
  private int hogs;

  Machine(int cpus, long seed) {
    this.cpus = cpus;
    this.random = new SplittableRandom(seed);
    waver();
  }

  double now() {
    return now;
  }

  double cpuSeconds() {
    return cpuSeconds;
  }

  /** Has another process compute for ever. */
  void addHog() {
    compute(Double.MAX_VALUE, null, () -> {});
    hogs++;
  }

  private int computing() {
    return computations.size();
  }

  /** Returns a duration in seconds: so many milliseconds, give or take half. */
  double about(double millis) {
    return millis / 1000 * random.nextDouble(0.5, 1.5);
  }

  void after(double seconds, Runnable action) {
    timers.add(new Event(now + seconds, action, null));
  }

  void compute(double seconds, Object owner, Runnable then) {
    computations.add(new Event(progress + seconds, then, owner));
  }

  /** Returns the owners of the computations that have not ended. */
  Stream<Object> computers() {
    return computations.stream().map(Event::owner).filter(Objects::nonNull);
  }

  void run(double seconds) {
    double end = now + seconds;
    while (now < end) {
      double share = Math.min(1, (double) cpus / Math.max(computing(), 1));
      double rate = speed * share;
      double timerAt = timers.element().at();
      double doneAt =
          computing() == 0 ? timerAt + 1 : now + (computations.element().at() - progress) / rate;
      double next = Math.max(now, Math.min(end, Math.min(timerAt, doneAt)));
      progress += (next - now) * rate;
      cpuSeconds += (next - now) * (computing() - hogs) * share * 0.98;
      now = next;
      if (now < end) {
        (doneAt < timerAt ? computations : timers).remove().action().run();
      }
    }
  }

  private void waver() {
    speed = random.nextDouble(0.9, 1.1);
    after(about(100), this::waver);
  }

  private static PriorityQueue<Event> byTime() {
    return new PriorityQueue<>(Comparator.comparingDouble(Event::at));
  }

  /** A fair semaphore. */
  static final class Permits {
    private final Deque<Runnable> waiters = new ArrayDeque<>();
    private int free;

    Permits(int count) {
      free = count;
    }

    void acquire(Runnable then) {
      if (free > 0) {
        free--;
        then.run();
      } else {
        waiters.add(then);
      }
    }

    void release() {
      if (waiters.isEmpty()) {
        free++;
      } else {
        waiters.remove().run();
      }
    }
  }
}
