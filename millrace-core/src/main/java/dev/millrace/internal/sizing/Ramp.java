package dev.millrace.internal.sizing;

/**
 * The optimistic start: doubles the limit of a backlogged pool until the CPUs are busy, or
 * completions show that tasks are getting slower.
 */
final class Ramp {
  /** Fewer completions than this say nothing. */
  private static final int EVIDENCE = 4;

  private static final int MIN_COMPLETIONS = 16;
  private static final double SLOWER = 1.5;

  /** Tasks that take this many times as long as the first ones are not just varying. */
  private static final double CROWDED = 4;

  private static final double LONG_SILENCE_SECONDS = 0.5;

  private int limit;
  private boolean begun;
  private long completed;
  private double silentSeconds;

  /** How long the first few completions took. Those tasks met no crowd. */
  private double firstSeconds;

  private Window window = Window.EMPTY;

  /** The window with the quickest tasks so far. */
  private Window quickest = Window.EMPTY;

  private boolean over;

  Ramp(int limit) {
    this.limit = limit;
  }

  /** Returns the limit after one more backlogged sample. */
  int next(Sample sample, Bounds bounds) {
    // The first sample's completions are from before the backlog.
    if (begun) {
      firstSeconds += completed < EVIDENCE ? sample.seconds() : 0;
      completed += sample.completed();
      silentSeconds = sample.completed() > 0 ? 0 : silentSeconds + sample.seconds();
      window = window.plus(sample);
    }
    begun = true;

    boolean blind =
        completed < EVIDENCE
            || silentSeconds >= Math.min(CROWDED * firstSeconds, LONG_SILENCE_SECONDS);
    long needed = Math.max(MIN_COMPLETIONS, isCrowded() ? limit : 2L * limit);
    if (blind && !sample.wantsAll(bounds.cpus()) && limit < bounds.max()) {
      grow(bounds);
    } else if (window.completed() >= needed) {
      judge(bounds);
    }
    return limit;
  }

  private void judge(Bounds bounds) {
    boolean first = quickest.completed() == 0;
    boolean slower =
        !first
            && (window.taskSeconds() > SLOWER * quickest.taskSeconds()
                || window.failsMoreThan(quickest));
    over =
        slower
            || isCrowded()
            || limit == bounds.max()
            || window.isCpuBusy(bounds.cpus())
            || (window.computing() >= bounds.cpus() && window.computing() > 0.75 * window.busy());
    if (slower) {
      limit = bounds.clamp(limit / 2.0);
      window = Window.EMPTY;
    } else if (!over) {
      if (first || window.taskSeconds() < quickest.taskSeconds()) {
        quickest = window;
      }
      grow(bounds);
    }
  }

  private void grow(Bounds bounds) {
    limit = bounds.clamp(2.0 * limit);
    window = Window.EMPTY;
  }

  boolean isOver() {
    return over;
  }

  /** Returns whether tasks take far longer than at first, so that the knee may be far below. */
  boolean isCrowded() {
    return Math.min(window.seconds(), window.taskSeconds()) > CROWDED * firstSeconds;
  }

  /** Returns what has been measured under the present limit. */
  Window window() {
    return window;
  }
}
