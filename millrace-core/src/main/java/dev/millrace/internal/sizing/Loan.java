package dev.millrace.internal.sizing;

/**
 * Lends threads to a pool in which work waits and nothing completes. The tasks may be waiting for
 * one another, but an outage looks just the same, so the loan grows only linearly.
 */
final class Loan {
  private static final double MIN_PATIENCE_SECONDS = 0.5;
  private static final double PATIENCE_IN_TASKS = 4;
  private static final double INTERVAL_SECONDS = 0.2;

  /** Each instalment is one thread, and one more for this many of the limit. */
  private static final int THREADS_PER_EXTRA = 32;

  /** A blockage that begins this soon after a loan ended shows that the threads were needed. */
  private static final double RELAPSE_SECONDS = 1;

  /** Unbounded, a guess from one silence would make the next wait four times as long, and so on. */
  private static final double MAX_GUESSED_TASK_SECONDS = 0.5;

  private double taskSeconds;
  private Window silence = Window.EMPTY;
  private double nextDueSeconds;
  private int lent;
  private int lastLent;
  private double secondsSinceLast = Double.POSITIVE_INFINITY;
  private boolean relapsed;

  void expectTasksOf(double seconds) {
    taskSeconds = seconds;
  }

  /** Takes in a sample, and returns whether the pool is blocked. */
  boolean isBlockedAfter(Sample sample) {
    secondsSinceLast += sample.seconds();
    // Lent threads may have emptied the queue while the tasks still wait.
    boolean stuck = sample.completed() == 0 && (lent > 0 ? sample.busy() > 0 : sample.backlogged());
    silence = stuck ? silence.plus(sample) : Window.EMPTY;
    return stuck && (lent > 0 || silence.seconds() >= patienceSeconds());
  }

  private double patienceSeconds() {
    return Math.max(MIN_PATIENCE_SECONDS, PATIENCE_IN_TASKS * taskSeconds);
  }

  /** Lends the next instalment on top of a limit, if one is due. */
  void extend(int limit, Sample sample, Bounds bounds) {
    if (lent > 0 && (silence.seconds() < nextDueSeconds || !sample.backlogged())) {
      return;
    }
    boolean computes = silence.isCpuBusy(bounds.cpus()) && sample.computing() > 0;
    if (lent == 0) {
      relapsed = secondsSinceLast - silence.seconds() < RELAPSE_SECONDS;
      lent = relapsed && !computes ? lastLent : 0;
    }
    if (computes) {
      // Most likely these are just long tasks, so each thread takes longer than the last.
      relapsed = false;
      taskSeconds = Math.min(silence.seconds(), MAX_GUESSED_TASK_SECONDS);
      lent++;
      nextDueSeconds = silence.seconds() + lent * MIN_PATIENCE_SECONDS;
    } else {
      lent += 1 + limit / THREADS_PER_EXTRA;
      nextDueSeconds = silence.seconds() + INTERVAL_SECONDS;
    }
    lent = Math.min(lent, bounds.max() - limit);
  }

  /** Ends the loan, and returns how many of its threads the pool should keep. */
  int end() {
    int kept = relapsed ? lent : 0;
    lastLent = lent - kept;
    lent = 0;
    secondsSinceLast = 0;
    return kept;
  }

  /** Starts the wait for a completion anew. */
  void waitAgain() {
    silence = Window.EMPTY;
  }

  int lent() {
    return lent;
  }

  Window silence() {
    return silence;
  }
}
