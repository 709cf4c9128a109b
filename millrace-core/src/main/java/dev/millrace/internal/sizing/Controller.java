package dev.millrace.internal.sizing;

import dev.millrace.internal.sizing.Decision.Cause;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a thread limit so that a task waits only for a reason: the maximum, busy CPUs, or
 * evidence that concurrency itself is slowing the tasks. Not thread-safe.
 *
 * <p>The limit follows the {@link Demand}, unless a {@link Throttle} keeps it lower.
 *
 * <pre>
 * following  to throttled   an {@link OverloadDetector} or {@link HiddenQueue} fires, or a deep backlog persists
 * throttled  to following   the backlog is gone, or the work has changed
 * </pre>
 */
public final class Controller {
  /** The pause between samples while the limit may have to rise. */
  private static final double SHORTEST_PAUSE_SECONDS = 0.002;

  /** A backlog that has lasted this long is no burst. */
  private static final double PERSISTENT_BACKLOG_SECONDS = 0.5;

  /**
   * The mean time between two reductions of the limit. A limit below the start also returns there
   * after this long without a backlog.
   */
  private static final double CALM_SECONDS = 1;

  /** A reduction by less than this factor is not worth ending threads for. */
  private static final double MIN_SHRINK_FACTOR = 1.25;

  private final RandomGenerator random;
  private Bounds bounds;
  private Demand demand = new Demand();
  private DecayingPeak peak = new DecayingPeak();
  private int limit;

  /** Null unless the pool has a {@code maxQueueDelay}. */
  private @Nullable HiddenQueue hiddenQueue;

  /** Set during a surge in concurrency. */
  private @Nullable OverloadDetector detector;

  private @Nullable Throttle throttle;

  /** The samples since a backlog began, or since it ended. */
  private Window phase = Window.empty();

  /** The part of those since the last decision, which is the evidence for the next. */
  private Window evidence = Window.empty();

  private double idleSeconds;
  private double mayShrinkAt = Double.NEGATIVE_INFINITY;
  private double pauseSeconds = SHORTEST_PAUSE_SECONDS;
  private Cause lastCause = Cause.IDLE;

  /** The shortest task time that a throttle has seen under this backlog. */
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
    return detector != null;
  }

  /** Returns whether it keeps the limit below the demand on purpose. */
  public boolean isThrottled() {
    return throttle != null;
  }

  /** Returns whether it is in its initial state, so that an idle pool need not be sampled. */
  public boolean isAtRest() {
    return limit == bounds.start() && throttle == null && detector == null;
  }

  /** Takes in a sample and the bounds in force. The limit may change without a decision. */
  public @Nullable Decision next(Sample sample, Bounds newBounds) {
    if (!newBounds.isSameAs(bounds)) {
      limit = newBounds.clamp(isAtRest() ? newBounds.start() : Math.max(limit, newBounds.start()));
      bounds = newBounds;
      throttle = null;
      lastCause = Cause.IDLE;
    }
    demand.update(sample);
    peak.update(
        sample.time(),
        sample.busy() + (sample.isBacklogged() ? 1 : 0),
        Math.max(demand.meanWithHeadroom(), bounds.start()));
    boolean samePhase = phase.isBacklogged() == sample.isBacklogged();
    phase = (samePhase ? phase : Window.empty()).plus(sample);
    evidence = (samePhase ? evidence : Window.empty()).plus(sample);
    idleSeconds = sample.isIdle() ? idleSeconds + sample.seconds() : 0;

    int before = limit;
    Decision decision = idleSeconds >= peak.memorySeconds() ? reset() : decide(sample);
    if (decision != null) {
      lastCause = decision.cause();
      evidence = Window.empty();
    }
    pauseSeconds = pauseAfter(sample, limit > before);
    assert bounds.min() <= limit && limit <= bounds.max() : limit;
    assert detector == null || throttle == null : "a surge is watched while throttled";
    assert throttle == null || limit == throttle.limit() : limit;
    return decision;
  }

  private @Nullable Decision decide(Sample sample) {
    double withoutQueue = checkHiddenQueue(sample);
    if (throttle != null) {
      Decision decision = throttle.next(sample, demand);
      if (!throttle.isOver()) {
        limit = throttle.limit();
        return decision;
      }
      bestTaskSeconds = Math.min(bestTaskSeconds, throttle.taskSeconds());
      throttle = null;
      if (limit < bounds.max()) {
        peak = new DecayingPeak(); // The threads above this limit did not help.
      }
      phase = Window.empty().plus(sample);
    }
    if (withoutQueue > 0
        && bounds.clamp(withoutQueue) < limit
        && !evidence.isCpuBusy(bounds.cpus())) {
      detector = null;
      return throttleAt(withoutQueue, null);
    }
    if (detector != null) {
      OverloadDetector current = detector;
      boolean overloaded = current.next(sample);
      detector = current.isDone() ? null : current;
      // Busy CPUs slow tasks too, and have a rule of their own.
      if (overloaded && !evidence.isCpuBusy(bounds.cpus())) {
        return throttleAt(current.busyBefore(), current.falseAlarmCheck());
      }
    }
    return sample.isBacklogged() ? respondToBacklog(sample) : shrinkToDemand(sample);
  }

  /** Returns the limit that a queue inside a dependency calls for, or 0. */
  private double checkHiddenQueue(Sample sample) {
    if (bounds.delaySeconds() == 0) {
      return 0;
    }
    hiddenQueue = hiddenQueue != null ? hiddenQueue : new HiddenQueue();
    boolean withinLimit = throttle != null && sample.isBacklogged() && sample.busy() <= limit;
    return hiddenQueue.next(sample, bounds.delaySeconds(), withinLimit);
  }

  private @Nullable Decision throttleAt(double threads, @Nullable FalseAlarmCheck check) {
    KneeSearch search = new KneeSearch(bounds.clamp(threads), Cause.OVERLOAD, 1, bounds, random);
    throttle = new Throttle(search, check, bounds.cpus());
    return setLimit(throttle.limit(), Cause.OVERLOAD, evidence);
  }

  private @Nullable Decision respondToBacklog(Sample sample) {
    double allowed = demand.allowedByCpus(sample, bounds.cpus());
    int wanted = bounds.clamp(Math.min(Demand.toStartAll(sample), allowed));
    if (wanted > limit) {
      detector = detector != null ? detector : OverloadDetector.startAt(sample);
      int next = detector == null ? wanted : bounds.clamp(Math.min(wanted, detector.maxThreads()));
      return setLimit(Math.max(next, limit), Cause.BACKLOG, Window.empty().plus(sample));
    }
    if (detector != null || phase.seconds() < PERSISTENT_BACKLOG_SECONDS) {
      return null;
    }
    if (demand.onlyComputes() && wanted < bounds.max()) {
      // Not straight after a rise, or the limit flaps from one sample to the next.
      return evidence.seconds() < PERSISTENT_BACKLOG_SECONDS && lastCause == Cause.BACKLOG
          ? null
          : setLimitOrReportCause(bounds.clamp(Math.max(wanted, bounds.cpus())), Cause.CPUS);
    }
    Cause cause = limit == bounds.max() ? Cause.MAXIMUM : Cause.CPUS;
    if (sample.waiting() >= limit) {
      double slowdown = demand.taskSeconds() / bestTaskSeconds;
      throttle =
          new Throttle(new KneeSearch(limit, cause, slowdown, bounds, random), null, bounds.cpus());
    }
    return setLimitOrReportCause(limit, cause);
  }

  private @Nullable Decision shrinkToDemand(Sample sample) {
    bestTaskSeconds = Double.POSITIVE_INFINITY;
    if (limit < bounds.start()) {
      return phase.seconds() < CALM_SECONDS
          ? null
          : setLimit(bounds.start(), Cause.NO_BACKLOG, evidence);
    }
    double wanted = Math.max(demand.meanWithHeadroom(), Math.ceil(peak.at(sample.time())));
    int needed = bounds.clamp(Math.max(wanted, bounds.start()));
    if (detector != null || needed * MIN_SHRINK_FACTOR >= limit || sample.time() < mayShrinkAt) {
      return null;
    }
    // A token bucket: a few reductions at once, but one a second on average, or the limit flaps.
    mayShrinkAt = Math.max(mayShrinkAt + CALM_SECONDS, sample.time() - 2 * CALM_SECONDS);
    return setLimit(needed, Cause.NO_BACKLOG, evidence);
  }

  private @Nullable Decision reset() {
    detector = null;
    throttle = null;
    hiddenQueue = null;
    demand = new Demand();
    idleSeconds = 0;
    return setLimit(bounds.start(), Cause.IDLE, Window.empty());
  }

  private double pauseAfter(Sample sample, boolean rose) {
    if (detector != null) {
      return SHORTEST_PAUSE_SECONDS;
    }
    if (throttle != null || limit == bounds.max() || sample.hasTinyTasks()) {
      return Double.POSITIVE_INFINITY;
    }
    // The CPUs may be busy only with starting threads, so sample again, with exponential backoff.
    return sample.isBacklogged() && !rose ? 2 * pauseSeconds : SHORTEST_PAUSE_SECONDS;
  }

  /** As {@link #setLimit}, but a new reason to wait is a decision even if the limit stays. */
  private @Nullable Decision setLimitOrReportCause(int next, Cause cause) {
    return next == limit && cause != lastCause
        ? new Decision(limit, limit, cause, evidence, null)
        : setLimit(next, cause, evidence);
  }

  private @Nullable Decision setLimit(int next, Cause cause, Window seen) {
    int from = limit;
    limit = next;
    return next == from ? null : new Decision(from, next, cause, seen, null);
  }
}
