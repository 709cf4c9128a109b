package dev.millrace.internal.sizing;

/**
 * Notices that tasks have begun to queue inside what they call, such as a database's connection
 * pool. That wait is out of sight of {@code maxQueueDelay}, and every new thread makes it longer.
 *
 * <p>By Little's law, the threads beyond throughput × the usual task time are such a queue. Two
 * other loads raise the threads too, and must get them. A slow partner shows as a drop in
 * throughput, which resets the usual time. A few very slow tasks leave most tasks as quick as
 * before.
 */
final class HiddenQueue {
  /** The time constant of the usual figures. */
  private static final double USUAL_SECONDS = 5;

  /** The recent figures cover about this many tasks, or the time in which that many usually end. */
  private static final double RECENT_TASKS = 16;

  private static final double SLOW_FACTOR = 1.5;
  private static final double NOISE_SECONDS = 0.005;
  private static final double MIN_SLOW_SHARE = 0.7;

  /** For how long after a drop in throughput the usual time follows the present one, at least. */
  private static final double RELEARN_SECONDS = 0.5;

  // Exponentially decaying sums.
  private double usualSeconds;
  private double usualTasks;
  private double usualBusySeconds;
  private double recentSeconds;
  private double recentTasks;
  private double recentSlow;

  private double relearnUntil = Double.NEGATIVE_INFINITY;
  private Tasks runningBefore = Tasks.none();

  /**
   * Takes in a sample. Returns a limit that would keep the hidden wait at half the given delay, if
   * it is above that delay now; and otherwise 0.
   *
   * @param withinLimit whether a throttle is in force, and has brought the threads down to its
   *     limit
   */
  double next(Sample sample, double delaySeconds, boolean withinLimit) {
    double usualTime = usualBusySeconds / Math.max(usualTasks, 1);
    double usualRate = usualTasks / Math.max(usualSeconds, NOISE_SECONDS);
    double slowSince = sample.time() - SLOW_FACTOR * usualTime - NOISE_SECONDS;
    int slowEnded = countUntil(runningBefore, slowSince) - countUntil(sample.running(), slowSince);
    runningBefore = sample.running();
    addRecent(sample, usualRate, Math.min(Math.max(slowEnded, 0), sample.completed()));
    addUsual(sample);
    if (usualTasks < RECENT_TASKS || recentSeconds == 0) {
      return 0;
    }
    double recentRate = recentTasks / recentSeconds;
    double rate = Math.max(recentRate, usualRate);
    double taskTime = sample.busy() / rate;
    if (2 * recentRate < usualRate && taskTime > SLOW_FACTOR * usualTime) {
      relearnUntil = sample.time() + RELEARN_SECONDS + taskTime;
    }
    if (sample.time() < relearnUntil || withinLimit) {
      // Under a throttle, what is more than the delay cannot be the hidden wait.
      double least =
          withinLimit ? sample.busy() / Math.max(recentRate, 1) - delaySeconds : taskTime;
      usualBusySeconds = Math.max(usualBusySeconds, least * usualTasks);
      return 0;
    }
    boolean queues =
        taskTime > usualTime + Math.max(delaySeconds, usualTime / 2)
            && recentSlow > MIN_SLOW_SHARE * recentTasks;
    return queues ? Math.max(rate * (usualTime + delaySeconds / 2), 1) : 0;
  }

  private static int countUntil(Tasks tasks, double time) {
    return tasks.count() - tasks.countAfter(time);
  }

  private void addRecent(Sample sample, double usualRate, long slow) {
    double tasks = Math.max((double) sample.completed(), usualRate * sample.seconds());
    double kept = Math.exp(-tasks / RECENT_TASKS);
    recentSeconds = kept * recentSeconds + sample.seconds();
    recentTasks = kept * recentTasks + (double) sample.completed();
    recentSlow = kept * recentSlow + (double) slow;
  }

  private void addUsual(Sample sample) {
    double kept = Math.exp(-sample.seconds() / USUAL_SECONDS);
    usualSeconds = kept * usualSeconds + sample.seconds();
    usualTasks = kept * usualTasks + (double) sample.completed();
    usualBusySeconds = kept * usualBusySeconds + sample.busy() * sample.seconds();
  }
}
