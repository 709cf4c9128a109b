package dev.millrace.internal.sizing;

import org.jspecify.annotations.Nullable;

/** Estimates how many threads the work asks for, and how many of those the CPUs can serve. */
public final class Demand {
  /** The share of the CPUs above which the workers are taken to use them all. */
  static final double CPU_FULL = 0.9;

  /** A computation that has run for this time is long. */
  private static final double LONG_COMPUTATION_SECONDS = 0.01;

  // The time constants of the exponential moving averages.
  private static final double MEAN_SECONDS = 1;
  private static final double COMPUTING_SECONDS = 0.2;

  /** About how many of the last tasks make up {@link #taskSeconds}. */
  private static final int TASKS_REMEMBERED = 16;

  private @Nullable Sample previous;
  private double meanBusy;
  private double computingShare;
  private double taskSeconds;
  private long tasksRemembered;

  Demand() {}

  /**
   * Returns the threads that serve a mean load so that about 99 random arrivals in 100 find one.
   * This is the square-root staffing rule.
   */
  public static double withHeadroom(double load) {
    return Math.ceil(load + 3 * Math.sqrt(load));
  }

  void update(Sample sample) {
    int busy = sample.busy();
    meanBusy += (busy - meanBusy) * weight(sample, MEAN_SECONDS);
    double share = sample.cpusWanted() / Math.max(busy, 1);
    computingShare += (share - computingShare) * weight(sample, COMPUTING_SECONDS);

    if (previous != null && previous.isIdle() && sample.seconds() == 0) {
      taskSeconds = 0; // Sampling had stopped, so this may be different work.
      tasksRemembered = 0;
    } else if (previous != null && sample.completed() > 0) {
      // The summed ages of the tasks that have ended since the last sample. A task that no sample
      // saw counts as 0, and one that was seen counts up to now, so the errors cancel on average.
      double ended =
          previous.running().totalAge(previous.time(), sample.time())
              - sample.running().totalAge(previous.time(), sample.time());
      double total = taskSeconds * (double) tasksRemembered + Math.max(ended, 0);
      taskSeconds = total / (double) (tasksRemembered + sample.completed());
      tasksRemembered = Math.min(tasksRemembered + sample.completed(), TASKS_REMEMBERED);
    }
    previous = sample;
  }

  /** Returns how long the tasks that ended last had run; 0 if none has ended. */
  double taskSeconds() {
    return taskSeconds;
  }

  /** Returns whether the tasks have lately done next to nothing but compute. */
  boolean onlyComputes() {
    return computingShare > 0.9;
  }

  /** Returns the threads that the mean load needs. */
  double meanWithHeadroom() {
    return withHeadroom(meanBusy);
  }

  /** Returns the threads that would start every waiting task, with some to spare. */
  static double toStartAll(Sample sample) {
    return withHeadroom((double) (sample.busy() + sample.waiting()));
  }

  /**
   * Returns the most threads that the CPUs allow after this sample. Even with idle CPUs that is at
   * most twice the busy threads, since what the waiting tasks will do shows only once some of them
   * run.
   */
  double allowedByCpus(Sample sample, int cpus) {
    double wanted = sample.cpusWanted();
    double toFill = Math.floor(sample.busy() * Math.min(2, CPU_FULL * cpus / wanted));
    return Math.max(toFill, sample.busy() + Math.floor(computingAllowed(sample, cpus) - wanted));
  }

  /**
   * Returns how many tasks may compute at once: one for each CPU, and one more for each long
   * computation, so that a short task need not wait for its end. That stops at 4 × CPUs + 2, and
   * then goes on by one a minute, since these may be loops that never end.
   */
  private int computingAllowed(Sample sample, int cpus) {
    Tasks computing = sample.computing();
    int maxExtra = 3 * cpus + 2;
    // If a deep queue holds only equally long tasks, extra threads would finish none sooner.
    double usualSeconds = sample.waiting() > maxExtra ? 2 * taskSeconds : 0;
    double longSince = sample.time() - Math.max(LONG_COMPUTATION_SECONDS, usualSeconds);
    int longComputations = computing.count() - computing.countAfter(longSince);
    double oldestAge = sample.time() - computing.earliestAfter(Double.NEGATIVE_INFINITY);
    return cpus + Math.min(longComputations, maxExtra + (int) Math.max(oldestAge / 60, 0));
  }

  private static double weight(Sample sample, double timeConstant) {
    return 1 - Math.exp(-sample.seconds() / timeConstant);
  }
}
