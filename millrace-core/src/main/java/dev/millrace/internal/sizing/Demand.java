package dev.millrace.internal.sizing;

/** Says how many threads a pool needs while it keeps up with its work. */
public final class Demand {
  /** A task time counts for at most this many remembered ones: a slow database gets no threads. */
  private static final double MAX_SLOWDOWN = 1.5;

  private static final double FALL_SECONDS = 2;
  private static final double MEMORY_SECONDS = 10;

  /** The mean number of busy threads. It rises at once and falls slowly. */
  private double load;

  private double usualTaskSeconds;
  private double threadsToFillCpus = Double.POSITIVE_INFINITY;

  Demand() {}

  /**
   * Returns the threads that serve a mean load so that about 99 random arrivals in 100 find one.
   */
  public static double withHeadroom(double load) {
    return Math.ceil(load + 3 * Math.sqrt(load));
  }

  void learn(Window window, int cpus) {
    double taskSeconds = window.taskSeconds();
    if (isSlight()) {
      usualTaskSeconds = taskSeconds;
    }
    taskSeconds = Math.min(taskSeconds, MAX_SLOWDOWN * usualTaskSeconds);
    usualTaskSeconds += (taskSeconds - usualTaskSeconds) * weight(window, MEMORY_SECONDS);
    double seen = window.throughput() * taskSeconds;
    load = Math.max(seen, load + (seen - load) * weight(window, FALL_SECONDS));
    threadsToFillCpus = window.threadsToFill(cpus);
  }

  /** Returns whether the pool does too little for that to say anything about a burst. */
  boolean isSlight() {
    return load < 1;
  }

  int threads(Bounds bounds) {
    return threadsFor(load, bounds);
  }

  /** Returns the threads needed if tasks went on arriving as fast as in this sample. */
  int threadsForSurge(Sample sample, Bounds bounds) {
    double rate = sample.seconds() == 0 ? 0 : (double) sample.arrived() / sample.seconds();
    return threadsFor(rate * usualTaskSeconds, bounds);
  }

  private int threadsFor(double meanBusy, Bounds bounds) {
    double useful = Math.min(withHeadroom(meanBusy), threadsToFillCpus);
    return bounds.clamp(Math.max(useful, bounds.start()));
  }

  private static double weight(Window window, double memorySeconds) {
    return 1 - Math.exp(-window.seconds() / memorySeconds);
  }
}
