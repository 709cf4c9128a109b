package dev.millrace.internal.sizing;

import dev.millrace.internal.sizing.Decision.Cause;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a thread limit so that a task waits only for a reason: the maximum, busy CPUs, or
 * evidence that concurrency itself is slowing the tasks. It has no clock, no thread and no shared
 * state: samples go in, and a limit comes out. Not thread-safe.
 *
 * <p>The limit either follows the {@link Demand}, or a {@link Hold} keeps it lower.
 *
 * <pre>
 * following  to held        a {@link Surge} overloads something, or a deep backlog stands
 * held       to following   the backlog is gone, or the work has changed
 * </pre>
 */
public final class Controller {
  /** The pause between samples while the limit may have to rise. */
  private static final double SHORTEST_PAUSE_SECONDS = 0.002;

  /** A backlog that has lasted this long is no burst. */
  private static final double STANDING_SECONDS = 0.5;

  /** The mean time between two falls, and the calm before a limit below the start returns. */
  private static final double CALM_SECONDS = 1;

  /** A fall by less than this factor is not worth ending threads for. */
  private static final double LEAST_FALL = 1.25;

  private final RandomGenerator random;
  private Bounds bounds;
  private Demand demand = new Demand();
  private Peak peak = new Peak();
  private int limit;

  // At most one is set.
  private @Nullable Surge surge;
  private @Nullable Hold hold;

  /** The samples since a backlog began, or since it ended. */
  private Window stretch = Window.EMPTY;

  /** The part of those since the last decision, which is the evidence for the next. */
  private Window evidence = Window.EMPTY;

  private double idleSeconds;
  private double mayFallAt = Double.NEGATIVE_INFINITY;
  private double pauseSeconds = SHORTEST_PAUSE_SECONDS;
  private Cause lastCause = Cause.REST;

  /** The shortest task time that a hold has seen under this backlog. */
  private double bestTaskSeconds = Double.POSITIVE_INFINITY;

  /** Creates a controller whose limit is the bounds' start. */
  public Controller(Bounds bounds, RandomGenerator random) {
    this.bounds = bounds;
    this.random = random;
    this.limit = bounds.start();
  }

  /** Returns how many workers the pool may have now. */
  public int limit() {
    return limit;
  }

  /**
   * Returns how soon after the last sample it wants the next, if a task waits by then. Otherwise,
   * and if this is longer, the pool's regular samples will do.
   */
  public double pauseSeconds() {
    return pauseSeconds;
  }

  /** Returns whether it wants that sample even if no task waits. */
  public boolean isFollowingSurge() {
    return surge != null;
  }

  /** Returns whether it knows nothing that it would forget, and so needs no idle samples. */
  public boolean isAtRest() {
    return limit == bounds.start() && hold == null && surge == null;
  }

  /** Takes in a sample and the bounds in force. The limit may change without a decision. */
  public @Nullable Decision next(Sample sample, Bounds newBounds) {
    if (!newBounds.isSameAs(bounds)) {
      limit = newBounds.clamp(isAtRest() ? newBounds.start() : Math.max(limit, newBounds.start()));
      bounds = newBounds;
      hold = null;
      lastCause = Cause.REST;
    }
    demand.learn(sample);
    peak.learn(
        sample.time(),
        sample.busy() + (sample.isBacklogged() ? 1 : 0),
        Math.max(demand.usual(), bounds.start()));
    boolean continues = stretch.isBacklogged() == sample.isBacklogged();
    stretch = (continues ? stretch : Window.EMPTY).plus(sample);
    evidence = (continues ? evidence : Window.EMPTY).plus(sample);
    idleSeconds = sample.isIdle() ? idleSeconds + sample.seconds() : 0;

    int before = limit;
    Decision decision = idleSeconds >= peak.memorySeconds() ? rest() : decide(sample);
    if (decision != null) {
      lastCause = decision.cause();
      evidence = Window.EMPTY;
    }
    pauseSeconds = pauseAfter(sample, limit > before);
    return decision;
  }

  private @Nullable Decision decide(Sample sample) {
    if (hold != null) {
      Decision decision = hold.next(sample, demand.taskSeconds());
      if (!hold.isOver()) {
        limit = hold.limit();
        return decision;
      }
      bestTaskSeconds = Math.min(bestTaskSeconds, hold.taskSeconds());
      hold = null;
      if (limit < bounds.max()) {
        peak = new Peak(); // Its threads did no good.
      }
      stretch = Window.EMPTY.plus(sample);
    }
    if (surge != null) {
      Surge followed = surge;
      Surge.State state = followed.next(sample);
      surge = state == Surge.State.CLEARED || state == Surge.State.OVERLOADED ? null : followed;
      // Busy CPUs slow tasks too, and have a rule of their own.
      if (state == Surge.State.OVERLOADED && !evidence.isCpuBusy(bounds.cpus())) {
        int base = bounds.clamp(followed.usualBusy());
        Search search = new Search(base, Cause.OVERLOAD, 1, bounds, random);
        hold = new Hold(search, followed.drain(), bounds.cpus());
        return choose(hold.limit(), Cause.OVERLOAD, evidence);
      }
    }
    return sample.isBacklogged() ? followBacklog(sample) : followCalm(sample);
  }

  private @Nullable Decision followBacklog(Sample sample) {
    double allowed = demand.allowedByCpus(sample, bounds.cpus());
    int wanted = bounds.clamp(Math.min(Demand.toStartAll(sample), allowed));
    if (wanted > limit) {
      surge = surge != null ? surge : Surge.beginningWith(sample);
      int next = surge == null ? wanted : bounds.clamp(Math.min(wanted, surge.allowed()));
      return choose(Math.max(next, limit), Cause.BACKLOG, Window.EMPTY.plus(sample));
    }
    if (surge != null || stretch.seconds() < STANDING_SECONDS) {
      return null;
    }
    if (demand.onlyComputes() && wanted < bounds.max()) {
      return explain(bounds.clamp(Math.max(wanted, bounds.cpus())), Cause.CPUS);
    }
    Cause cause = limit == bounds.max() ? Cause.MAXIMUM : Cause.CPUS;
    if (sample.waiting() >= limit) {
      double slowdown = demand.taskSeconds() / bestTaskSeconds;
      hold = new Hold(new Search(limit, cause, slowdown, bounds, random), null, bounds.cpus());
    }
    return explain(limit, cause);
  }

  private @Nullable Decision followCalm(Sample sample) {
    bestTaskSeconds = Double.POSITIVE_INFINITY;
    if (limit < bounds.start()) {
      return stretch.seconds() < CALM_SECONDS ? null : choose(bounds.start(), Cause.CALM, evidence);
    }
    double wanted = Math.max(demand.usual(), Math.ceil(peak.at(sample.time())));
    int needed = bounds.clamp(Math.max(wanted, bounds.start()));
    if (surge != null || needed * LEAST_FALL >= limit || sample.time() < mayFallAt) {
      return null;
    }
    // A few falls in a row, but one a second in the long run, or a rising load would flap.
    mayFallAt = Math.max(mayFallAt + CALM_SECONDS, sample.time() - 2 * CALM_SECONDS);
    return choose(needed, Cause.CALM, evidence);
  }

  private @Nullable Decision rest() {
    surge = null;
    hold = null;
    demand = new Demand();
    idleSeconds = 0;
    return choose(bounds.start(), Cause.REST, Window.EMPTY);
  }

  private double pauseAfter(Sample sample, boolean rose) {
    if (surge != null) {
      return SHORTEST_PAUSE_SECONDS;
    }
    if (hold != null || limit == bounds.max() || sample.hasTinyTasks()) {
      return Double.POSITIVE_INFINITY;
    }
    // Busy CPUs may be a thread's first instructions, so look again, but less and less often.
    return sample.isBacklogged() && !rose ? 2 * pauseSeconds : SHORTEST_PAUSE_SECONDS;
  }

  /** As {@link #choose}, but a new reason to wait is a decision even if the limit stays. */
  private @Nullable Decision explain(int next, Cause cause) {
    return next == limit && cause != lastCause
        ? new Decision(limit, limit, cause, evidence, null)
        : choose(next, cause, evidence);
  }

  private @Nullable Decision choose(int next, Cause cause, Window seen) {
    int from = limit;
    limit = next;
    return next == from ? null : new Decision(from, next, cause, seen, null);
  }
}
