package dev.millrace.internal.sizing;

import dev.millrace.internal.sizing.Decision.Cause;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a pool's thread limit. It has no clock and no thread: samples go in, and a limit comes
 * out. Not thread-safe.
 *
 * <pre>
 * following  to ramping     a backlog, in a pool that has had next to nothing to do
 * following  to searching   a whole window of backlog
 * ramping    to searching   more threads stopped helping
 * either     to following   the backlog is gone
 * </pre>
 *
 * <p>Those are the work of {@link Demand}, {@link Ramp} and {@link Search}. While nothing
 * completes, a {@link Loan} comes on top.
 */
public final class Controller {
  private static final double WINDOW_SECONDS = 0.24;
  private static final int WINDOW_COMPLETIONS = 12;

  /** A window with no backlog ends after this long, however few tasks have completed. */
  private static final double CALM_WINDOW_SECONDS = 1;

  /** For how long a limit outlasts the backlog under which it was learned. */
  private static final double FADE_SECONDS = 2;

  private final RandomGenerator random;
  private Bounds bounds;
  private Demand demand = new Demand();
  private Loan loan = new Loan();
  private Noise noise = new Noise();

  // At most one is set; with neither, the limit follows the demand.
  private @Nullable Ramp ramp;
  private @Nullable Search search;

  /** The limit, apart from experiments and loans. */
  private int chosen;

  private double learnedLeftSeconds;
  private double idleSeconds;
  private Window window = Window.EMPTY;

  /** The completions to let pass, after a change of the limit, before a window begins. */
  private long unsettled;

  /** Creates a controller whose limit is the bounds' start. */
  public Controller(Bounds bounds, RandomGenerator random) {
    this.bounds = bounds;
    this.random = random;
    this.chosen = bounds.start();
  }

  /** Returns how many workers the pool may have now. */
  public int limit() {
    return search != null ? search.limit() : chosen + loan.lent();
  }

  /** Returns whether it wants a sample every few milliseconds. */
  public boolean isRamping() {
    return ramp != null && chosen < bounds.max() && loan.lent() == 0;
  }

  /** Returns whether it knows nothing that it would forget, and so needs no idle samples. */
  public boolean isAtRest() {
    return limit() == bounds.start()
        && search == null
        && learnedLeftSeconds <= 0
        && demand.isSlight();
  }

  /** Takes in a sample and the bounds in force. The limit may change without a decision. */
  public @Nullable Decision next(Sample sample, Bounds newBounds) {
    int before = limit();
    if (!newBounds.equals(bounds)) {
      rebound(newBounds);
    }
    Decision decision = decide(sample);
    if (limit() != before) {
      window = Window.EMPTY;
      unsettled = ramp == null && sample.backlogged() ? limit() : 0;
    }
    return decision;
  }

  private void rebound(Bounds newBounds) {
    chosen = isAtRest() ? newBounds.start() : newBounds.clamp(chosen);
    bounds = newBounds;
    loan = new Loan();
    ramp = null;
    search = search == null ? null : newSearch(Search.FIRST_STEP);
  }

  private @Nullable Decision decide(Sample sample) {
    idleSeconds = sample.isIdle() ? idleSeconds + sample.seconds() : 0;
    learnedLeftSeconds = search != null ? FADE_SECONDS : learnedLeftSeconds - sample.seconds();
    if (idleSeconds >= FADE_SECONDS) {
      return rest();
    }
    if (loan.isBlockedAfter(sample) && !isBoundToRamp(sample)) {
      return lend(sample);
    }
    if (loan.lent() > 0) {
      int from = limit();
      chosen += loan.end();
      return new Decision(from, chosen, Cause.LOAN_ENDED, Window.EMPTY.plus(sample), null);
    }
    boolean unlearned = search == null && learnedLeftSeconds <= 0;
    if (!sample.backlogged()) {
      ramp = null;
    } else if (unlearned && (ramp != null || demand.isSlight())) {
      return rampUp(sample);
    } else if (unlearned && demand.threadsForSurge(sample, bounds) > chosen) {
      return choose(
          demand.threadsForSurge(sample, bounds), Cause.DEMAND, Window.EMPTY.plus(sample));
    }
    Window full = measure(sample);
    return full == null ? null : full.isBacklogged() ? explore(full) : follow(full);
  }

  /** Returns whether the ramp will answer a blockage sooner than a loan would. */
  private boolean isBoundToRamp(Sample sample) {
    return ramp != null && loan.lent() == 0 && !sample.wantsAll(bounds.cpus());
  }

  private @Nullable Decision rest() {
    ramp = null;
    search = null;
    demand = new Demand();
    loan = new Loan();
    noise = new Noise();
    learnedLeftSeconds = 0;
    idleSeconds = 0;
    return choose(bounds.start(), Cause.REST, Window.EMPTY);
  }

  private @Nullable Decision lend(Sample sample) {
    if (search != null && search.limit() < chosen) {
      search.abandonExperiment();
      loan.waitAgain();
      return null;
    }
    if (search != null) {
      chosen = search.limit(); // The threads of an upward experiment are among the blocked.
    }
    int from = chosen + loan.lent();
    ramp = null;
    search = null;
    window = Window.EMPTY;
    // A ramp that the CPUs held back may yet go on; a learned limit must outlast the blockage.
    learnedLeftSeconds = learnedLeftSeconds > 0 || !demand.isSlight() ? FADE_SECONDS : 0;
    loan.extend(chosen, sample, bounds);
    return limit() == from ? null : new Decision(from, limit(), Cause.LOAN, loan.silence(), null);
  }

  private @Nullable Decision rampUp(Sample sample) {
    Ramp rising = ramp != null ? ramp : new Ramp(chosen);
    window = window.plus(sample);
    Decision decision = choose(rising.next(sample, bounds), Cause.OPTIMISM, window);
    ramp = rising.isOver() ? null : rising;
    if (rising.isOver()) {
      loan.expectTasksOf(window.taskSeconds());
      window = Window.EMPTY;
      search = newSearch(Search.FIRST_STEP);
      if (rising.isCrowded()) {
        search.plunge(rising.window(), bounds);
      }
    }
    return decision;
  }

  /** Adds a sample to the window, and returns the window if that has filled it. */
  private @Nullable Window measure(Sample sample) {
    if (unsettled > 0 && !sample.isIdle()) {
      // Tasks that began under the old limit tell nothing about the new one.
      unsettled -= sample.busy() <= limit() ? sample.completed() : 0;
      return null;
    }
    unsettled = 0;
    Window sum = window.plus(sample);
    long needed = sum.isBacklogged() ? 2L * limit() : 0;
    boolean full =
        (sum.seconds() >= WINDOW_SECONDS && sum.completed() >= Math.max(needed, WINDOW_COMPLETIONS))
            || (sum.seconds() >= CALM_WINDOW_SECONDS && !sum.isBacklogged());
    window = full ? Window.EMPTY : sum;
    if (full && sum.completed() > 0) {
      loan.expectTasksOf(sum.taskSeconds());
    }
    return full ? sum : null;
  }

  private @Nullable Decision explore(Window full) {
    if (search == null) {
      // This window is part calm, so the search begins with the next.
      search = newSearch(learnedLeftSeconds > 0 ? Search.SHORT_STEP : Search.FIRST_STEP);
      return null;
    }
    Decision decision = search.next(full, bounds);
    chosen = search.base();
    return decision;
  }

  private @Nullable Decision follow(Window full) {
    int next = chosen;
    if (search != null) {
      next = search.limitAfterCatchingUp(full);
      search = null;
      demand = new Demand(); // The work may have changed since it last looked.
    }
    demand.learn(full, bounds.cpus());
    if (learnedLeftSeconds <= 0) {
      int needed = demand.threads(bounds);
      // Small falls are not worth a thread's life, and no call to put a busy thread over the limit.
      boolean falls = needed * Search.SHORT_STEP < chosen || needed == bounds.start();
      next = needed > chosen || (falls && full.busy() < needed) ? needed : chosen;
    }
    return choose(next, Cause.DEMAND, full);
  }

  private Search newSearch(double step) {
    return new Search(chosen, step, noise, random);
  }

  private @Nullable Decision choose(int limit, Cause cause, Window evidence) {
    int from = chosen;
    chosen = limit;
    return limit == from ? null : new Decision(from, limit, cause, evidence, null);
  }
}
