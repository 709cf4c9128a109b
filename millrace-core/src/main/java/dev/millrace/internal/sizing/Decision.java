package dev.millrace.internal.sizing;

import org.jspecify.annotations.Nullable;

/**
 * A limit that the controller has chosen. The temporary limits of an experiment are not decisions.
 *
 * @param from the limit before
 * @param to the limit now, which may be the same
 * @param cause which rule chose it
 * @param evidence what was measured just before
 * @param trial the comparison behind it, if there is one
 */
public record Decision(int from, int to, Cause cause, Window evidence, @Nullable Trial trial) {
  /** The controller's rules. */
  public enum Cause {
    /** Tasks waited, and there was no evidence against more threads. */
    BACKLOG,

    /** No task waits, so the limit follows the demand. */
    NO_BACKLOG,

    /** Tasks wait because the workers use the CPUs. */
    CPUS,

    /** Tasks wait because the limit is the maximum. */
    MAXIMUM,

    /** Tasks wait because a surge in concurrency slowed the running ones. */
    OVERLOAD,

    /** An experiment ended, or none was worth making. */
    SEARCH,

    /** The pool has been idle for long enough to forget its limit. */
    IDLE
  }

  /** An experiment's result: two limits, and what was measured under each. */
  public record Trial(int fewer, Window withFewer, int more, Window withMore) {
    /** Returns the factor by which more threads raised the successes a second. */
    public double gain() {
      boolean allFailed = withFewer.failedShare() == 1 && withMore.failedShare() == 1;
      return allFailed
          ? withMore.throughput() / withFewer.throughput()
          : successRate(withMore) / successRate(withFewer);
    }

    private static double successRate(Window window) {
      return Math.max((double) (window.completed() - window.failed()), 0.5) / window.seconds();
    }
  }
}
