package dev.millrace.internal.sizing;

import dev.millrace.internal.sizing.Decision.Cause;
import dev.millrace.internal.sizing.Decision.Trial;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Looks for the fewest threads that give a backlogged pool its full throughput.
 *
 * <p>A <em>round</em> is a series of {@link Experiment}s. Steps lengthen while they succeed, and it
 * ends when a short step has failed in each direction. Then the limit is held: longer after each
 * round that changed nothing, and no longer than until the work changes.
 */
final class Search {
  static final double SHORT_STEP = 1.25;
  static final double FIRST_STEP = 1.5;

  private static final double LONGEST_STEP = 4;

  /** Above this elasticity, the knee is still further up. */
  private static final double SCALES = 0.75;

  private static final double KNEE_MARGIN = 1.1;
  private static final double CPU_FULL = 0.95;
  private static final double MIN_HOLD_SECONDS = 1;
  private static final double MAX_HOLD_SECONDS = 8;

  /** Tasks shorter than this may spend their CPU time contending for the queue. */
  private static final double TINY_TASK_SECONDS = 20e-6;

  private final RandomGenerator random;
  private final Noise noise;

  private int base;
  private @Nullable Experiment experiment;

  // The round.
  private boolean upward = true;
  private double step;
  private boolean upFailed;
  private boolean downFailed;
  private double roundSeconds;

  /** The experiment that best explains the base. */
  private @Nullable Trial trial;

  private double holdSeconds = MIN_HOLD_SECONDS;
  private double holdLeftSeconds;

  /** What the work looked like under the base; empty if that is yet to be measured. */
  private Window usual = Window.EMPTY;

  private Window previous = Window.EMPTY;

  /** The task time before the work changed, until a step down has made use of it. */
  private double earlierTaskSeconds = Double.POSITIVE_INFINITY;

  Search(int base, double step, Noise noise, RandomGenerator random) {
    this.base = base;
    this.step = step;
    this.noise = noise;
    this.random = random;
  }

  int base() {
    return base;
  }

  /** Returns the limit under which the next window is to be measured. */
  int limit() {
    return experiment == null ? base : experiment.limit();
  }

  /** Begins with the longest step down, since experiments are slow where tasks are crowded. */
  void plunge(Window atBase, Bounds bounds) {
    step = LONGEST_STEP;
    upward = false;
    upFailed = true;
    plan(atBase, bounds);
  }

  /** Takes in a backlogged window. */
  @Nullable Decision next(Window window, Bounds bounds) {
    Experiment running = experiment;
    if (limit() == base && isShift(window, bounds)) {
      restart();
      return null; // This window is part old and part new.
    }
    if (running != null) {
      roundSeconds += window.seconds();
      running.add(window);
      return running.isOver() ? conclude(running, window, bounds) : null;
    }
    noise.learn(previous, window);
    previous = window;
    usual = usual.completed() == 0 ? window : usual;
    holdLeftSeconds -= window.seconds();
    if (holdLeftSeconds > 0 || plan(window, bounds)) {
      return null;
    }
    return new Decision(base, base, Cause.SEARCH, window, trial);
  }

  /** Returns the limit to go on with, now that a window has had no backlog. */
  int limitAfterCatchingUp(Window window) {
    if (experiment == null || limit() <= base) {
      return base;
    }
    Window before = experiment.lastAt(base);
    boolean paid = window.throughput() > before.throughput() && !window.failsMoreThan(before);
    return paid ? limit() : base;
  }

  /** Gives up a candidate under which nothing completes, and holds the base. */
  void abandonExperiment() {
    experiment = null;
    holdSeconds = MAX_HOLD_SECONDS;
    hold();
  }

  private boolean isShift(Window window, Bounds bounds) {
    boolean shifted = usual.completed() > 0 && noise.isShift(usual, window, bounds.cpus());
    if (shifted) {
      noise.learn(usual, window); // If this keeps happening, it is noise.
    }
    return shifted;
  }

  private void restart() {
    experiment = null;
    trial = null;
    earlierTaskSeconds = usual.taskSeconds();
    usual = Window.EMPTY;
    previous = Window.EMPTY;
    holdSeconds = MIN_HOLD_SECONDS;
    holdLeftSeconds = 0;
    newRound(FIRST_STEP);
  }

  private void newRound(double firstStep) {
    step = firstStep;
    upward = true;
    upFailed = false;
    downFailed = false;
    roundSeconds = 0;
  }

  /** Begins the round's next experiment and returns true, or else begins to hold. */
  private boolean plan(Window atBase, Bounds bounds) {
    boolean mayGrow =
        !upFailed && base < bounds.max() && atBase.cpusUsed() < CPU_FULL * bounds.cpus();
    boolean eachHasACpu =
        atBase.cpusUsed() > 0.8 * base && atBase.taskSeconds() > TINY_TASK_SECONDS;
    boolean mayShrink = !downFailed && base > bounds.min() && !eachHasACpu;
    if (!mayGrow && !mayShrink) {
      hold();
      return false;
    }
    upward = mayGrow && (upward || !mayShrink);
    // A step must stand out from the noise.
    double factor = Math.max(step, Math.min(Math.exp(4 * noise.of(atBase)), 2));
    double candidate;
    if (upward) {
      double useful = Math.max(SHORT_STEP * base, SHORT_STEP * atBase.threadsToFill(bounds.cpus()));
      candidate = Math.max(Math.min(base * factor, useful), base + 1);
      // What would be left below the maximum is too little to measure.
      candidate = candidate * KNEE_MARGIN > bounds.max() ? bounds.max() : candidate;
    } else {
      // If tasks got slower because they queue somewhere, that many times fewer threads will do.
      step = Math.max(step, Math.min(atBase.taskSeconds() / earlierTaskSeconds, LONGEST_STEP));
      earlierTaskSeconds = Double.POSITIVE_INFINITY;
      candidate = Math.min(base / Math.max(factor, step), base - 1);
    }
    experiment = new Experiment(base, atBase, bounds.clamp(candidate), noise);
    return true;
  }

  private void hold() {
    // Slow tasks make slow experiments, and those must stay a small part of the time.
    holdLeftSeconds = Math.max(holdSeconds, 3 * roundSeconds) * random.nextDouble(0.75, 1);
    holdSeconds = Math.min(2 * holdSeconds, MAX_HOLD_SECONDS);
    newRound(SHORT_STEP);
  }

  private @Nullable Decision conclude(Experiment ended, Window window, Bounds bounds) {
    experiment = null;
    Trial result = ended.trial();
    double elasticity = ended.elasticity();
    boolean wasLong = step > SHORT_STEP && result.more() - result.fewer() > 2;
    if (wasLong && elasticity > Experiment.SHRINK_BELOW && elasticity < SCALES) {
      // The knee lies between the two, where the higher throughput meets the shorter task time.
      double knee = Math.ceil(result.fewer() * result.gain() * KNEE_MARGIN);
      base = (int) Math.min(knee, result.more());
      newRound(SHORT_STEP);
    } else if (ended.isAccepted()) {
      base = ended.candidate;
      upFailed = !upward && !wasLong;
      downFailed = upward;
      boolean farToGo = !upward || elasticity >= SCALES;
      step = farToGo ? Math.min(2 * step - 1, LONGEST_STEP) : SHORT_STEP;
    } else {
      upFailed |= upward && !wasLong;
      downFailed |= !upward && !wasLong;
      // After a long step up that gained nothing, the knee may be far below.
      boolean turnsDown = upward && wasLong && !downFailed;
      upward = upward && !turnsDown;
      step = turnsDown ? Math.min(step, FIRST_STEP) : SHORT_STEP;
    }
    boolean moved = base != ended.base;
    if (moved || ended.grows() || trial == null) {
      trial = result;
    }
    if (moved) {
      holdSeconds = MIN_HOLD_SECONDS;
      roundSeconds = 0;
    }
    usual = ended.lastAt(base);
    previous = Window.EMPTY;
    // A window that has just been measured under the base can serve the next experiment too.
    boolean holds = usual.equals(window) && !plan(window, bounds);
    Window evidence = usual.completed() == 0 ? window : usual;
    return moved || holds ? new Decision(ended.base, base, Cause.SEARCH, evidence, trial) : null;
  }
}
