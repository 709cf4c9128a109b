package dev.millrace.internal.sizing;

import org.jspecify.annotations.Nullable;

/**
 * Watches one surge in concurrency, to tell whether the surge itself is slowing the tasks.
 *
 * <p>The <em>control group</em> is the tasks that were running when it began. If they are slow, the
 * cause is outside, since they began at the usual concurrency. If they end quickly while the
 * concurrency more than doubles, growth pauses, and the tasks that start next are the <em>test
 * group</em>. Only if nearly all of those outlast the slowest control task is the pool overloading
 * something.
 *
 * <pre>
 * WATCHING to CLEARED      a control task is slow, or the concurrency does not double
 * WATCHING to TESTING      three quarters of the control group have ended, and it has doubled
 * TESTING  to WATCHING     some of the test group have ended in time, and tasks still wait
 * TESTING  to CLEARED      the same with none waiting, a control task is slow, or too few start
 * TESTING  to OVERLOADED   the control group has ended, and next to none of the test group
 * </pre>
 */
final class OverloadDetector {
  private enum State {
    WATCHING,
    TESTING,
    CLEARED,
    OVERLOADED
  }

  /**
   * The fewest tasks in either group. Whatever the mix of quick and slow tasks, eight quick ones
   * are followed by eight nearly all slow in under one surge of 5,000.
   */
  private static final int MIN_GROUP = 8;

  /** A test makes callers wait for about one task time, so slower tasks are not tested. */
  private static final double MAX_CONTROL_SECONDS = 0.25;

  /** Shorter times are lost in the scheduler's noise. */
  private static final double MIN_CONTROL_SECONDS = 0.01;

  /** A control task that takes this many times as long as three quarters of them did is slow. */
  private static final double STRAGGLER_FACTOR = 3;

  /** How many times as long as the slowest control task the test group may take. */
  private static final double MAX_SLOWDOWN = 1.25;

  /** The share of the test group that may end in time although the rest is overloaded. */
  private static final double MAX_ON_TIME_SHARE = 0.2;

  private final double beganAt;
  private final int busyBefore;
  private final int controlTasks;

  private State state = State.WATCHING;
  private Sample previous;

  /** The longest that a control task has run so far. */
  private double controlSeconds = MIN_CONTROL_SECONDS;

  /** A control task that runs for longer than this shows that the cause is outside. */
  private double slowSeconds = MAX_CONTROL_SECONDS;

  // The test group: the tasks that were first seen after one time and by the other.
  private double testFrom;
  private double testUntil;
  private long testTasks;

  /** The busy threads above which the next test begins. */
  private double testAbove;

  private long waitingBeforeTest;
  private double maxThreads = Double.POSITIVE_INFINITY;

  private OverloadDetector(Sample sample, int controlTasks) {
    this.beganAt = sample.time();
    this.busyBefore = sample.busy();
    this.controlTasks = controlTasks;
    this.testAbove = busyBefore + controlTasks;
    this.previous = sample;
  }

  /** Returns a detector for a surge that begins now; null if the control group is too small. */
  static @Nullable OverloadDetector startAt(Sample sample) {
    int controlTasks = sample.running().countAfter(sample.time() - MAX_CONTROL_SECONDS);
    return controlTasks < MIN_GROUP ? null : new OverloadDetector(sample, controlTasks);
  }

  /** Takes in a sample, and returns whether the pool is overloading something. */
  boolean next(Sample sample) {
    assert !isDone() : state;
    double oldest = previous.running().earliestAfter(beganAt - MAX_CONTROL_SECONDS);
    if (oldest <= beganAt) {
      controlSeconds =
          Math.min(Math.max(controlSeconds, sample.time() - oldest), MAX_CONTROL_SECONDS);
    }
    int controlLeft = sample.running().countBetween(beganAt - MAX_CONTROL_SECONDS, beganAt);
    // Only a task that is still running counts as slow: samples can be late while threads start.
    if (controlLeft > 0 && sample.time() - oldest > slowSeconds) {
      state = State.CLEARED;
    } else if (state == State.TESTING) {
      state = evaluateTest(sample, controlLeft);
    } else if (4 * controlLeft <= controlTasks) {
      state = startTestIfDoubled(sample);
    }
    previous = sample;
    return state == State.OVERLOADED;
  }

  boolean isDone() {
    return state == State.CLEARED || state == State.OVERLOADED;
  }

  private State startTestIfDoubled(Sample sample) {
    slowSeconds = Math.min(slowSeconds, STRAGGLER_FACTOR * controlSeconds);
    if (sample.busy() <= testAbove) {
      double timeout = 2 * (sample.isBacklogged() ? MAX_CONTROL_SECONDS : slowSeconds);
      boolean subsided = sample.busy() <= busyBefore || sample.time() - beganAt > timeout;
      return subsided ? State.CLEARED : State.WATCHING;
    }
    testAbove = 1.5 * sample.busy();
    testTasks = 0;
    waitingBeforeTest = sample.waiting();
    testFrom = sample.time();
    testUntil = sample.time();
    maxThreads = Demand.withHeadroom(sample.busy());
    return State.TESTING;
  }

  private State evaluateTest(Sample sample, int controlLeft) {
    if (sample.waiting() - waitingBeforeTest > 4L * sample.busy()) {
      // No steady rate queues so many during one test. This is a new burst, which must not wait.
      maxThreads = Double.POSITIVE_INFINITY;
    }
    if (testTasks < MIN_GROUP) {
      testTasks += sample.completed() + sample.busy() - previous.busy();
      testUntil = sample.time();
    }
    long ended = testTasks - sample.running().countBetween(testFrom, testUntil);
    if ((double) ended > MAX_ON_TIME_SHARE * (double) Math.max(testTasks, MIN_GROUP)) {
      // This much concurrency is fine. If tasks still wait, a further rise gets its own test.
      maxThreads = Double.POSITIVE_INFINITY;
      return sample.isBacklogged() ? State.WATCHING : State.CLEARED;
    }
    if (testUntil - testFrom > MAX_CONTROL_SECONDS) {
      return State.CLEARED;
    }
    // As of the sample before, since the process may have stood still until this one.
    double testSeconds = previous.time() - testUntil;
    boolean overdue = controlLeft == 0 && testSeconds > MAX_SLOWDOWN * controlSeconds;
    return overdue ? State.OVERLOADED : State.TESTING;
  }

  /** Returns the most threads that the pool may have until the next sample. */
  double maxThreads() {
    return maxThreads;
  }

  /** Returns the threads to fall back to: those under which the control group was quick. */
  int busyBefore() {
    return busyBefore;
  }

  /** Returns the follow-up check for the state {@code OVERLOADED}. */
  FalseAlarmCheck falseAlarmCheck() {
    return new FalseAlarmCheck(previous, beganAt, controlSeconds);
  }
}
