package dev.millrace.internal.sizing;

import dev.millrace.internal.sizing.Decision.Cause;
import dev.millrace.internal.sizing.Decision.Trial;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Looks for the knee: the fewest threads that give a backlogged pool its full throughput.
 *
 * <p>It is a hill climb from the <em>base</em>, the best limit so far. A <em>round</em> is a series
 * of {@link Experiment}s, the first of them a <em>cut</em>: one with fewer threads. Steps lengthen
 * while they succeed, and the round ends when a short step has failed in each direction. Between
 * rounds it backs off, for longer after each round that changed nothing.
 *
 * <p>At the maximum, with idle CPUs, fewer threads are only a guess, for which callers pay. Until a
 * cut has shown that the threads contend for something, a round is one experiment, on steady work
 * alone, and the base is measured again afterwards.
 */
final class KneeSearch {
  private static final double SHORT_STEP = 1.25;
  private static final double FIRST_STEP = 1.5;
  private static final double LONGEST_STEP = 4;

  /** Above this elasticity, the knee is still further up. */
  private static final double LINEAR_ELASTICITY = 0.75;

  private static final double KNEE_MARGIN = 1.1;
  private static final double MIN_BACKOFF_SECONDS = 1;
  private static final double MAX_BACKOFF_SECONDS = 8;

  private final Cause cause;
  private final Bounds bounds;
  private final RandomGenerator random;
  private final NoiseEstimator noise = new NoiseEstimator();

  private int base;

  /** Whether the threads are known to contend for the CPUs or for another resource. */
  private boolean contended;

  private @Nullable Experiment experiment;

  // The current round: its direction, its step as a factor, and its time in experiments.
  private boolean upward;
  private double step;
  private boolean upFailed;
  private boolean downFailed;
  private double roundSeconds;

  /** The experiment that best explains the base. */
  private @Nullable Trial trial;

  private double backoffSeconds = MIN_BACKOFF_SECONDS;
  private double backoffLeftSeconds;

  /** What the work looked like under the base; empty if that is yet to be measured. */
  private Window baseline = Window.empty();

  /** Until contention is known: how many windows of like throughput the baseline sums. */
  private int steadyWindows;

  /**
   * Creates a search that starts at {@code base}. If tasks take {@code slowdown} times as long as
   * before because they queue somewhere, that many times fewer threads will do, so that is the
   * first step.
   */
  KneeSearch(int base, Cause cause, double slowdown, Bounds bounds, RandomGenerator random) {
    this.base = base;
    this.cause = cause;
    this.contended = cause != Cause.MAXIMUM;
    this.step =
        cause == Cause.OVERLOAD
            ? SHORT_STEP
            : Math.min(Math.max(slowdown, FIRST_STEP), LONGEST_STEP);
    this.bounds = bounds;
    this.random = random;
  }

  Cause cause() {
    return cause;
  }

  int base() {
    return base;
  }

  /** Returns the limit under which the next window is to be measured. */
  int limit() {
    return experiment == null ? base : experiment.limit();
  }

  Window baseline() {
    return baseline;
  }

  /** Returns the relative error that chance alone gives a window. */
  double relativeError(Window window) {
    return Math.sqrt(noise.variance(window, 1));
  }

  void abandonExperiment() {
    experiment = null;
  }

  /** Takes in each sample, and gives up a cut that is losing without waiting for its window. */
  void abortIfLosing(Sample sample) {
    roundSeconds += experiment == null ? 0 : sample.seconds();
    if (experiment == null || !sample.isBacklogged() || !experiment.isLosing(sample)) {
      return;
    }
    abandonExperiment();
    if (contended) {
      downFailed = step <= SHORT_STEP;
      step = SHORT_STEP;
    } else {
      backOff();
    }
  }

  /** Takes in a backlogged window, and how many tasks wait. */
  @Nullable Decision next(Window window, long waiting) {
    noise.update(limit(), window);
    Experiment running = experiment;
    if (running != null) {
      running.add(window);
      if (!contended) {
        return checkContention(running, window, waiting);
      }
      return running.isOver() ? conclude(running, window, waiting) : null;
    }
    if (!contended) {
      boolean steady = window.resembles(baseline);
      baseline = steady ? baseline.plus(window) : window;
      steadyWindows = steady ? steadyWindows + 1 : 1;
    } else if (baseline.completed() == 0) {
      baseline = window;
    }
    backoffLeftSeconds -= window.seconds();
    boolean ready = backoffLeftSeconds <= 0 && (contended || steadyWindows >= 3);
    if (!ready || startNextExperiment(contended ? window : baseline, waiting)) {
      return null;
    }
    return new Decision(base, base, Cause.SEARCH, window, trial);
  }

  private @Nullable Decision checkContention(Experiment cut, Window window, long waiting) {
    boolean mayWin = cut.elasticity() < LINEAR_ELASTICITY;
    boolean baseIsNext = cut.limit() == base;
    if (mayWin && baseIsNext) {
      return null;
    }
    contended = mayWin && window.resembles(baseline);
    if (contended) {
      return conclude(cut, window, waiting);
    }
    trial = cut.trial();
    abandonExperiment();
    backOff();
    return new Decision(base, base, Cause.SEARCH, baseline, trial);
  }

  /** Begins the round's next experiment and returns true, or else backs off. */
  private boolean startNextExperiment(Window atBase, long waiting) {
    boolean mayGrow =
        !upFailed && base < bounds.max() && atBase.cpusUsed() < Demand.CPU_FULL * bounds.cpus();
    // A cut is limited so that, if it loses, callers wait at most half as long again.
    double affordable = (double) waiting / 4;
    boolean mayShrink =
        !downFailed && base > bounds.min() && affordable >= base * (1 - 1 / SHORT_STEP);
    if (!mayGrow && !mayShrink) {
      backOff();
      return false;
    }
    upward = mayGrow && (upward || !mayShrink);
    // A step must stand out from the noise.
    double factor = Math.max(step, Math.min(Math.exp(4 * relativeError(atBase)), 2));
    double candidate =
        upward
            ? Math.max(base * factor, base + 1)
            : Math.min(Math.max(base / factor, base - affordable), base - 1);
    experiment = new Experiment(base, atBase, bounds.clamp(candidate), noise);
    return true;
  }

  private void backOff() {
    // Slow tasks make slow experiments, and those must stay a small part of the time.
    double proportional = (contended ? 2 : 6) * roundSeconds;
    backoffLeftSeconds = Math.max(backoffSeconds, proportional) * random.nextDouble(0.75, 1);
    backoffSeconds = Math.min(2 * backoffSeconds, MAX_BACKOFF_SECONDS);
    newRound();
  }

  private void newRound() {
    step = contended ? SHORT_STEP : FIRST_STEP;
    upward = true;
    upFailed = false;
    downFailed = false;
    roundSeconds = 0;
  }

  private @Nullable Decision conclude(Experiment ended, Window window, long waiting) {
    experiment = null;
    Trial result = ended.trial();
    double elasticity = ended.elasticity();
    boolean wasLong = step > SHORT_STEP && result.more() - result.fewer() > 2;
    if (wasLong && elasticity > Experiment.SHRINK_BELOW && elasticity < LINEAR_ELASTICITY) {
      // The knee lies between the two, where the higher throughput meets the shorter task time.
      double knee = Math.ceil(result.fewer() * result.gain() * KNEE_MARGIN);
      base = (int) Math.min(knee, result.more());
      newRound();
    } else if (ended.isAccepted()) {
      base = ended.candidate;
      upFailed = !upward && !wasLong;
      downFailed = upward;
      // After an overload the search began at a size that was good, so the knee is not far below.
      boolean farToGo = upward ? elasticity >= LINEAR_ELASTICITY : cause != Cause.OVERLOAD;
      step = farToGo ? Math.min(2 * step - 1, LONGEST_STEP) : SHORT_STEP;
    } else {
      upFailed |= upward && !wasLong;
      downFailed |= !upward && !wasLong;
      step = SHORT_STEP;
    }
    assert bounds.min() <= base && base <= bounds.max() : base;
    boolean moved = base != ended.base;
    if (moved || ended.grows() || trial == null) {
      trial = result;
    }
    if (moved) {
      backoffSeconds = MIN_BACKOFF_SECONDS;
      roundSeconds = 0;
    }
    baseline = noise.lastAt(base);
    // A window that has just been measured under the base can serve the next experiment too.
    boolean roundEnded = ended.lastLimit() == base && !startNextExperiment(window, waiting);
    Window evidence = baseline.completed() == 0 ? window : baseline;
    return moved || roundEnded
        ? new Decision(ended.base, base, Cause.SEARCH, evidence, trial)
        : null;
  }
}
