package dev.millrace.internal.sizing;

import org.jspecify.annotations.Nullable;

/**
 * Follows one rise in concurrency, to tell whether the rise itself is slowing the tasks.
 *
 * <p>The <em>probes</em> are the tasks that filled the limit. If they are slow, the cause is
 * outside, since they began at the usual concurrency. If they end quickly while the concurrency
 * more than doubles, growth pauses, and the tasks that start next are the <em>trial</em>. Only if
 * nearly all of those outlast the slowest probe is the pool overloading something.
 *
 * <pre>
 * PROBING  to CLEARED      a probe is slow, or the concurrency does not double
 * PROBING  to ON_TRIAL     three quarters of the probes have ended, and it has doubled
 * ON_TRIAL to PROBING      some of the trial has ended in time, and tasks still wait
 * ON_TRIAL to CLEARED      the same with none waiting, or a probe is slow
 * ON_TRIAL to OVERLOADED   all probes have ended, and next to none of the trial
 * </pre>
 */
final class Surge {
  enum State {
    PROBING,
    ON_TRIAL,
    CLEARED,
    OVERLOADED
  }

  /**
   * The fewest tasks in either group. Whatever the mix of quick and slow tasks, eight quick ones
   * are followed by eight nearly all slow in under one surge of 5,000.
   */
  private static final int GROUP = 8;

  /** A trial makes callers wait for about a probe's time, so slower tasks get none. */
  private static final double MAX_PROBE_SECONDS = 0.25;

  /** Shorter times are lost in the scheduler's noise. */
  private static final double MIN_PROBE_SECONDS = 0.01;

  /** A probe that takes this many times as long as three quarters of them did is slow. */
  private static final double STRAGGLER = 3;

  /** How many times as long as the slowest probe the trial may take. */
  private static final double PATIENCE_IN_PROBES = 1.25;

  /** The share of the trial that may end in time although the rest is overloaded. */
  private static final double LUCKY_SHARE = 0.2;

  private final double beganAt;
  private final int usualBusy;
  private final int probes;

  private State state = State.PROBING;
  private Sample previous;

  /** The longest that a probe has run so far. */
  private double probeSeconds = MIN_PROBE_SECONDS;

  /** A probe that runs for longer than this shows that the cause is outside. */
  private double slowSeconds = MAX_PROBE_SECONDS;

  // The trial: the tasks that were first seen after one time and by the other.
  private double trialFrom;
  private double trialUntil;
  private long trialTasks;

  /** The busy threads above which the next trial begins. */
  private double trialAbove;

  private long waitingBeforeTrial;
  private double allowed = Double.POSITIVE_INFINITY;

  private Surge(Sample sample, int probes) {
    this.beganAt = sample.time();
    this.usualBusy = sample.busy();
    this.probes = probes;
    this.trialAbove = usualBusy + probes;
    this.previous = sample;
  }

  /** Returns the surge that begins with a sample, or null if that has too few probes. */
  static @Nullable Surge beginningWith(Sample sample) {
    int probes = sample.running().countAfter(sample.time() - MAX_PROBE_SECONDS);
    return probes < GROUP ? null : new Surge(sample, probes);
  }

  /** Takes in a sample. It must not be called again once the surge is cleared or overloaded. */
  State next(Sample sample) {
    double oldest = previous.running().earliestAfter(beganAt - MAX_PROBE_SECONDS);
    if (oldest <= beganAt) {
      probeSeconds = Math.min(Math.max(probeSeconds, sample.time() - oldest), MAX_PROBE_SECONDS);
    }
    int probesLeft = sample.running().countBetween(beganAt - MAX_PROBE_SECONDS, beganAt);
    // A probe is slow only if it is seen to be: a sample can be late, as while threads start.
    if (probesLeft > 0 && sample.time() - oldest > slowSeconds) {
      state = State.CLEARED;
    } else if (state == State.ON_TRIAL) {
      state = judge(sample, probesLeft);
    } else if (4 * probesLeft <= probes) {
      state = afterMostProbes(sample);
    }
    previous = sample;
    return state;
  }

  private State afterMostProbes(Sample sample) {
    slowSeconds = Math.min(slowSeconds, STRAGGLER * probeSeconds);
    if (sample.busy() <= trialAbove) {
      double patience = 2 * (sample.isBacklogged() ? MAX_PROBE_SECONDS : slowSeconds);
      boolean ebbs = sample.busy() <= usualBusy || sample.time() - beganAt > patience;
      return ebbs ? State.CLEARED : State.PROBING;
    }
    trialAbove = 1.5 * sample.busy();
    trialTasks = 0;
    waitingBeforeTrial = sample.waiting();
    trialFrom = sample.time();
    trialUntil = sample.time();
    allowed = Demand.withHeadroom(sample.busy());
    return State.ON_TRIAL;
  }

  private State judge(Sample sample, int probesLeft) {
    if (sample.waiting() - waitingBeforeTrial > 4L * sample.busy()) {
      allowed = Double.POSITIVE_INFINITY; // No steady rate queues so many in a trial: a new burst.
    }
    if (trialTasks < GROUP) {
      trialTasks += sample.completed() + sample.busy() - previous.busy();
      trialUntil = sample.time();
    }
    long ended = trialTasks - sample.running().countBetween(trialFrom, trialUntil);
    if ((double) ended > LUCKY_SHARE * (double) Math.max(trialTasks, GROUP)) {
      // This much concurrency is fine. If tasks still wait, more gets a trial of its own.
      allowed = Double.POSITIVE_INFINITY;
      return sample.isBacklogged() ? State.PROBING : State.CLEARED;
    }
    if (trialUntil - trialFrom > MAX_PROBE_SECONDS) {
      return State.CLEARED;
    }
    // As of the sample before, since the process may have stood still until this one.
    double trialSeconds = previous.time() - trialUntil;
    boolean overdue = probesLeft == 0 && trialSeconds > PATIENCE_IN_PROBES * probeSeconds;
    return overdue ? State.OVERLOADED : State.ON_TRIAL;
  }

  /** Returns the most threads that the pool may have until the next sample. */
  double allowed() {
    return allowed;
  }

  /** Returns the threads to fall back to: those under which the probes were quick. */
  int usualBusy() {
    return usualBusy;
  }

  /** Returns the check of a verdict of overload. */
  Drain drain() {
    return new Drain(previous, beganAt, probeSeconds);
  }
}
