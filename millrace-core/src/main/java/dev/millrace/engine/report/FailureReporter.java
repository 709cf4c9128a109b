package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.helper.Helpers;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.TimeoutException;

/** Routes failures and time-outs to the listener, the uncaught-exception handler or the log. */
public final class FailureReporter {
  /** Past this many time-outs that wait for the listener, further ones are counted in the log. */
  private static final int MAX_TIMEOUT_BACKLOG = 10_000;

  public final EventDispatcher events;
  public final UnreadFailures unread;
  public final PoolTraits traits;
  private final PoolLog log;
  private final PoolCounters counters;
  private final Helpers helpers;

  public FailureReporter(
      PoolTraits traits,
      EventDispatcher events,
      PoolLog log,
      PoolCounters counters,
      Helpers helpers) {
    this.traits = traits;
    this.events = events;
    this.log = log;
    this.counters = counters;
    this.helpers = helpers;
    this.unread = new UnreadFailures(events, log);
  }

  /** Reports what a task with no future has thrown on a worker. */
  public void taskThrew(Runnable task, Throwable cause) {
    deliver(task, cause, Kind.THREW, !events.callUncaughtHandler(cause));
  }

  /** Reports a failure at once: to the listener, or else to the log. */
  public void report(Object task, Throwable cause, Kind kind) {
    deliverOffDeadlineThread(task, cause, kind, true);
  }

  /** Reports a time-out that the submitter set. It is logged later, and only if nobody reads it. */
  public void timedOutForCaller(Object task, Throwable cause, Kind kind) {
    if (events.wantsFailures()) {
      deliverOffDeadlineThread(task, cause, kind, false);
    }
  }

  /** The deadline thread must not block in the listener, so it posts reports, up to a limit. */
  private void deliverOffDeadlineThread(Object task, Throwable cause, Kind kind, boolean logs) {
    if (!helpers.deadlines.isCurrentThread()) {
      deliver(task, cause, kind, logs);
    } else if (helpers.reports.backlog() < MAX_TIMEOUT_BACKLOG) {
      Object pinned = EventDispatcher.pin(task);
      helpers.reports.post(() -> deliver(pinned, cause, kind, logs));
    } else {
      log.suppress(Topic.TIMED_OUT, 1);
    }
  }

  private void deliver(Object task, Throwable cause, Kind kind, boolean logs) {
    if (!events.taskFailed(task, cause, kind) && logs) {
      events.logFailure(task, cause, kind);
    }
  }

  /** Counts and logs a task with no future that is about to run after its queue time-out. */
  public void runsLate(Runnable task, long limitNanos) {
    counters.ranLate.increment();
    log.warn(
        Topic.RAN_LATE,
        () ->
            "runs "
                + Text.oneLine(EventDispatcher.shown(task))
                + " late: it waited more than "
                + Text.duration(limitNanos)
                + ".",
        null);
  }

  /** Creates a time-out exception. {@code after} follows "timed out after" in its message. */
  public TimeoutException newTimeout(String after) {
    return new TimeoutException(traits.label() + ": a task timed out after " + after);
  }

  public void countTimeout(Kind kind) {
    (kind == Kind.QUEUE_TIMEOUT ? counters.queueTimeouts : counters.runTimeouts).increment();
  }

  /** Interrupts and reports a run that has passed its limit, and has no future to fail. */
  public void interruptOverrun(Thread thread, Object task, TimeoutException cause) {
    events.interrupt(thread);
    countTimeout(Kind.RUN_TIMEOUT);
    report(task, cause, Kind.RUN_TIMEOUT);
  }

  /** Returns whether the log or the unread failures hold anything that is yet to be written. */
  public boolean hasUnwritten() {
    return log.hasUnwritten() || !unread.isEmpty();
  }

  /** Writes everything not yet logged, and waits for other threads' writes. It never throws. */
  public void flushAtExit() {
    try {
      try {
        unread.report(true);
      } finally {
        log.flush(true);
        log.awaitWrites();
      }
    } catch (Throwable noRoomOrClassLoader) {
      // Ignored, so that the exit hook still flushes the other pools.
    }
  }
}
