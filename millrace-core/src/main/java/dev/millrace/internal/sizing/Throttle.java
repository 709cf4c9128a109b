package dev.millrace.internal.sizing;

import dev.millrace.internal.sizing.Decision.Cause;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the limit below the demand, at the value that a {@link KneeSearch} chooses, and sums the
 * samples into the windows that the search compares. It ends as soon as its reason has gone:
 *
 * <ul>
 *   <li>the backlog has been gone for a while;
 *   <li>the overload was a false alarm, or the CPUs that were busy have time again;
 *   <li>the tasks only compute, so that the CPU count is the answer;
 *   <li>throughput has collapsed, which shows before a window can fill;
 *   <li>two windows in a row show a different task time or CPU use.
 * </ul>
 */
final class Throttle {
  private static final double WINDOW_SECONDS = 0.24;
  private static final int WINDOW_COMPLETIONS = 12;

  /** A window with no backlog ends after this long, however few tasks have completed. */
  private static final double CALM_WINDOW_SECONDS = 1;

  /** For how long the limit outlasts the backlog under which it was learned. */
  private static final double LINGER_SECONDS = 2;

  /** Throughput has collapsed once the threads are this far behind, and two task times. */
  private static final double MAX_LOST_SECONDS = 0.14;

  // The work has changed if the task time moves by this factor, or CPU use by this share.
  private static final double TASK_TIME_CHANGE = 1.5;
  private static final double CPU_CHANGE = 0.3;

  private final KneeSearch search;
  private final int cpus;

  /** Set if an {@link OverloadDetector} has fired. */
  private final @Nullable FalseAlarmCheck falseAlarmCheck;

  private Window window = Window.empty();

  /** The completions to let pass, after a change of the limit, before a window begins. */
  private long warmUpCompletions;

  /** How far each thread is behind half its usual throughput: a cumulative sum (CUSUM). */
  private double lostSeconds;

  private double calmSeconds;
  private int changedWindows;
  private boolean over;

  /** From the first window, since the search's baseline can absorb a change during a cut. */
  private double firstCpuPerSuccess = Double.NaN;

  Throttle(KneeSearch search, @Nullable FalseAlarmCheck falseAlarmCheck, int cpus) {
    this.search = search;
    this.falseAlarmCheck = falseAlarmCheck;
    this.cpus = cpus;
    this.warmUpCompletions = search.cause() == Cause.OVERLOAD ? search.limit() : 0;
  }

  int limit() {
    return search.limit();
  }

  boolean isOver() {
    return over;
  }

  /** Returns how long tasks took; infinity if that was never measured. */
  double taskSeconds() {
    Window baseline = search.baseline();
    return baseline.completed() == 0 ? Double.POSITIVE_INFINITY : baseline.taskSeconds();
  }

  /** Takes in a sample, which the demand has seen already. */
  @Nullable Decision next(Sample sample, Demand demand) {
    assert !over;
    over = hasCollapsed(sample, demand.taskSeconds()) || isCauseGone(sample, demand);
    if (over) {
      return null;
    }
    int before = limit();
    search.abortIfLosing(sample);
    Window full = limit() == before ? measure(sample) : null;
    Decision decision = full == null ? null : onWindow(full, sample.waiting());
    if (limit() != before) {
      window = Window.empty();
      warmUpCompletions = limit();
    }
    return decision;
  }

  private @Nullable Decision onWindow(Window full, long waiting) {
    if (full.isBacklogged()) {
      calmSeconds = 0;
      if (limit() == search.base()) {
        changedWindows = hasWorkChanged(full) ? changedWindows + 1 : 0;
      }
      if (changedWindows == 0) {
        return search.next(full, waiting);
      }
      over = changedWindows >= 2; // One odd window may be chance.
      search.abandonExperiment();
      return null;
    }
    calmSeconds += full.seconds();
    boolean moreThreadsPaid = limit() > search.base();
    over = moreThreadsPaid || calmSeconds >= LINGER_SECONDS;
    search.abandonExperiment();
    return null;
  }

  private boolean hasWorkChanged(Window window) {
    double successes = Math.max(window.successRate(), 1);
    if (Double.isNaN(firstCpuPerSuccess)) {
      firstCpuPerSuccess = window.cpusUsed() / successes;
    }
    Window baseline = search.baseline();
    double change = Math.abs(Math.log(window.taskSeconds() / baseline.taskSeconds()));
    double threshold = Math.max(Math.log(TASK_TIME_CHANGE), 4 * search.relativeError(window));
    return (baseline.completed() > 0 && change > threshold)
        || Math.abs(window.cpusUsed() - firstCpuPerSuccess * successes) > CPU_CHANGE * cpus;
  }

  private boolean isCauseGone(Sample sample, Demand demand) {
    if (falseAlarmCheck != null) {
      return search.baseline().completed() == 0 && falseAlarmCheck.isFalseAlarm(sample, limit());
    }
    // A cut leaves some of the CPUs idle by itself.
    double share = Math.min((double) limit() / search.base(), 1);
    boolean cpusIdle = sample.cpusWanted() < Window.CPU_BUSY * cpus * share;
    return search.cause() == Cause.CPUS
        && ((cpusIdle && sample.isBacklogged()) || demand.onlyComputes());
  }

  /** Returns whether each thread has for a while got less than half as much done as usual. */
  private boolean hasCollapsed(Sample sample, double lastTaskSeconds) {
    Window baseline = search.baseline();
    boolean comparable = limit() <= search.base() && baseline.completed() > baseline.failed();
    double seconds = comparable ? baseline.taskSeconds() : lastTaskSeconds;
    double tasks =
        comparable
            ? (double) (sample.completed() - sample.failed()) / (1 - baseline.failedShare())
            : (double) sample.completed();
    // At most half from one sample, which may be late because the whole process stood still.
    double passed = Math.min(sample.seconds(), MAX_LOST_SECONDS / 2);
    double lost = lostSeconds + passed - 2 * tasks * seconds / limit();
    lostSeconds = sample.isBacklogged() ? Math.max(lost, 0) : 0;
    return lostSeconds > Math.max(MAX_LOST_SECONDS, 2 * seconds);
  }

  /** Adds a sample to the window, and returns the window if that has filled it. */
  private @Nullable Window measure(Sample sample) {
    if (warmUpCompletions > 0 && sample.isBacklogged()) {
      // Tasks that began under the old limit tell nothing about the new one.
      warmUpCompletions -= sample.busy() <= limit() ? sample.completed() : 0;
      return null;
    }
    warmUpCompletions = 0;
    Window sum = window.plus(sample);
    long needed = Math.max(sum.isBacklogged() ? 2L * limit() : 0, WINDOW_COMPLETIONS);
    boolean full =
        (sum.seconds() >= WINDOW_SECONDS && sum.completed() >= needed)
            || (sum.seconds() >= CALM_WINDOW_SECONDS && !sum.isBacklogged());
    window = full ? Window.empty() : sum;
    return full ? sum : null;
  }
}
