package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.helper.Helpers;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Decides who hears of a task's failure or time-out: the listener, the thread's handler, the log.
 */
public final class FailureReporter {
  /** Past this many time-outs that wait for the listener, further ones are counted in the log. */
  private static final int MAX_TIMEOUT_BACKLOG = 10_000;

  public final EventDispatcher events;
  public final UnreadFailures unread;
  public final PoolTraits traits;
  private final PoolLog log;
  private final PoolCounters counters;
  private final Helpers helpers;
  private final AtomicInteger timeoutBacklog = new AtomicInteger();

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

  /** A task with no future threw on a worker. */
  public void taskThrew(Runnable task, Throwable cause) {
    boolean handled = events.callUncaughtHandler(cause);
    if (!events.taskFailed(task, cause, Kind.THREW) && !handled) {
      events.logFailure(task, cause);
    }
  }

  /** A run of a repeating job threw, so no future will ever show it. */
  public void runFailed(Object task, Throwable cause) {
    if (!events.taskFailed(task, cause, Kind.THREW)) {
      events.logFailure(task, cause);
    }
  }

  public void periodicStopped(Object task, Throwable cause) {
    helpers.reports.runOffDeadlineThread(
        () -> {
          if (!events.taskFailed(task, cause, Kind.PERIODIC_STOPPED)) {
            log.warn(
                Topic.PERIODIC_STOPPED,
                () ->
                    "has a periodic task that failed and will not run again: "
                        + Text.oneLine(task)
                        + ". A job given to repeat() survives failures.",
                cause);
          }
        });
  }

  /** A task with no future has waited past the queue time-out, and is about to run. */
  public void runsLate(Runnable task, long limitNanos) {
    counters.ranLate.increment();
    log.warn(
        Topic.RAN_LATE,
        () ->
            "runs "
                + Text.oneLine(task)
                + " late: it waited more than "
                + Text.duration(limitNanos)
                + ".",
        null);
  }

  /** Returns the failure of a task that "timed out after" the given words. */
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
    timedOut(task, cause, Kind.RUN_TIMEOUT);
  }

  /** One of the pool's time-outs has passed. */
  public void timedOut(Object task, Throwable cause, Kind kind) {
    String where = kind == Kind.QUEUE_TIMEOUT ? "in the queue" : "while running";
    reportTimeout(
        () -> {
          if (!events.taskFailed(task, cause, kind)) {
            log.warn(
                Topic.TIMED_OUT,
                () -> "has a task that timed out " + where + ": " + Text.oneLine(task),
                cause);
          }
        });
  }

  /** A time-out that the submitter set has passed. It is logged only if nobody reads it. */
  public void timedOutForCaller(Object task, Throwable cause, Kind kind) {
    if (events.wantsFailures()) {
      reportTimeout(() -> events.taskFailed(task, cause, kind));
    }
  }

  /** Never waits for the listener on the deadline thread, and keeps a bounded backlog for it. */
  private void reportTimeout(Runnable report) {
    Runnable counted =
        () -> {
          timeoutBacklog.decrementAndGet();
          report.run();
        };
    if (timeoutBacklog.incrementAndGet() > MAX_TIMEOUT_BACKLOG
        && helpers.deadlines.isCurrentThread()) {
      timeoutBacklog.decrementAndGet();
      log.suppress(Topic.TIMED_OUT, 1);
      return;
    }
    helpers.reports.runOffDeadlineThread(counted);
  }
}
