package dev.millrace.internal.sizing;

import dev.millrace.internal.sizing.Decision.Cause;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the limit below the demand, where a {@link Search} puts it, for no longer than the reason
 * stands. It ends when the backlog has been gone for a while, when idle CPUs or slow tasks refute
 * its cause, or when the work changes.
 */
final class Hold {
  private static final double WINDOW_SECONDS = 0.24;
  private static final int WINDOW_COMPLETIONS = 12;

  /** A window with no backlog ends after this long, however few tasks have completed. */
  private static final double CALM_WINDOW_SECONDS = 1;

  /** For how long the limit outlasts the backlog under which it was learned. */
  private static final double FADE_SECONDS = 2;

  /** The work has changed once this much time is lost, and at least two task times. */
  private static final double MAX_LOST_SECONDS = 0.14;

  private final Search search;
  private final int cpus;

  /** Set if the cause is an overload. */
  private final @Nullable Drain drain;

  private Window window = Window.EMPTY;

  /** The completions to let pass, after a change of the limit, before a window begins. */
  private long unsettled;

  private double lostSeconds;
  private double calmSeconds;
  private int changedWindows;
  private double firstCpuPerSuccess = Double.NaN;
  private boolean over;

  Hold(Search search, @Nullable Drain drain, int cpus) {
    this.search = search;
    this.drain = drain;
    this.cpus = cpus;
    this.unsettled = drain == null ? 0 : search.limit();
  }

  int limit() {
    return search.limit();
  }

  boolean isOver() {
    return over;
  }

  /** Returns how long tasks took; infinity if that was never measured. */
  double taskSeconds() {
    Window usual = search.usual();
    return usual.completed() == 0 ? Double.POSITIVE_INFINITY : usual.taskSeconds();
  }

  /** Takes in a sample, and how long the tasks that ended last had run. */
  @Nullable Decision next(Sample sample, double lastTaskSeconds) {
    over = hasCollapsed(sample, lastTaskSeconds) || isRefuted(sample);
    if (over) {
      return null;
    }
    int before = limit();
    search.watch(sample);
    Window full = limit() == before ? measure(sample) : null;
    Decision decision = full == null ? null : next(full, sample.waiting());
    if (limit() != before) {
      window = Window.EMPTY;
      unsettled = limit();
    }
    return decision;
  }

  private @Nullable Decision next(Window full, long waiting) {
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
    over = moreThreadsPaid || calmSeconds >= FADE_SECONDS;
    search.abandonExperiment();
    return null;
  }

  private boolean hasWorkChanged(Window window) {
    double successes = Math.max(window.successRate(), 1);
    if (Double.isNaN(firstCpuPerSuccess)) {
      firstCpuPerSuccess = window.cpusUsed() / successes;
    }
    Window usual = search.usual();
    double slowdown = Math.abs(Math.log(window.taskSeconds() / usual.taskSeconds()));
    return Math.abs(window.cpusUsed() - firstCpuPerSuccess * successes) > 0.3 * cpus
        || (usual.completed() > 0 && slowdown > Math.max(Math.log(1.5), 4 * search.relativeError(window)));
  }

  private boolean isRefuted(Sample sample) {
    if (drain != null) {
      return search.usual().completed() == 0 && drain.refutes(sample, limit());
    }
    boolean cpusIdle = limit() >= search.base() && sample.cpusWanted() < Window.CPU_BUSY * cpus;
    return search.cause() == Cause.CPUS && cpusIdle && sample.isBacklogged();
  }

  /** Returns whether each thread has for a while got less than half as much done as usual. */
  private boolean hasCollapsed(Sample sample, double lastTaskSeconds) {
    Window usual = search.usual();
    boolean comparable = limit() <= search.base() && usual.completed() > usual.failed();
    double seconds = comparable ? usual.taskSeconds() : lastTaskSeconds;
    double tasks =
        comparable
            ? (double) (sample.completed() - sample.failed()) / (1 - usual.failedShare())
            : (double) sample.completed();
    // At most half from one sample, which may be late because the whole process stood still.
    double passed = Math.min(sample.seconds(), MAX_LOST_SECONDS / 2);
    double lost = lostSeconds + passed - 2 * tasks * seconds / limit();
    lostSeconds = sample.isBacklogged() ? Math.max(lost, 0) : 0;
    return lostSeconds > Math.max(MAX_LOST_SECONDS, 2 * seconds);
  }

  /** Adds a sample to the window, and returns the window if that has filled it. */
  private @Nullable Window measure(Sample sample) {
    if (unsettled > 0 && sample.isBacklogged()) {
      // Tasks that began under the old limit tell nothing about the new one.
      unsettled -= sample.busy() <= limit() ? sample.completed() : 0;
      return null;
    }
    unsettled = 0;
    Window sum = window.plus(sample);
    long needed = Math.max(sum.isBacklogged() ? 2L * limit() : 0, WINDOW_COMPLETIONS);
    boolean full =
        (sum.seconds() >= WINDOW_SECONDS && sum.completed() >= needed)
            || (sum.seconds() >= CALM_WINDOW_SECONDS && !sum.isBacklogged());
    window = full ? Window.EMPTY : sum;
    return full ? sum : null;
  }
}
