package dev.millrace.engine;

import dev.millrace.engine.PoolLog.Topic;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decides who hears of a failure: the listener, the thread's handler, the log. It never throws. */
final class Failures {
  /** Past this many time-outs that wait for the listener, further ones are counted in the log. */
  private static final int MAX_TIMEOUT_BACKLOG = 10_000;

  private final AtomicInteger timeoutBacklog = new AtomicInteger();
  private final Engine engine;
  private final @Nullable Consumer<? super TaskFailure> listener;

  final Uncollected uncollected;
  final TimedOutStages timedOutStages;

  Failures(Engine engine, @Nullable Consumer<? super TaskFailure> listener) {
    this.engine = engine;
    this.listener = listener;
    this.uncollected = new Uncollected(engine);
    this.timedOutStages = new TimedOutStages(engine);
  }

  /** A task with no future threw on a worker. */
  void taskThrew(Runnable task, Throwable cause) {
    boolean handled = callUncaughtHandler(cause);
    if (!tellListener(task, cause, Kind.THREW) && !handled) {
      logFailure(task, cause);
    }
  }

  /** A future failed, and its owner may yet come for the failure. */
  void futureFailed(PoolFuture<?> future, Object task, Throwable cause) {
    if (!tellListener(task, cause, Kind.THREW)) {
      uncollected.add(future, task, cause);
    }
  }

  /** A run of a repeating job threw, so no future will ever show it. */
  void runFailed(Object task, Throwable cause) {
    if (!tellListener(task, cause, Kind.THREW)) {
      logFailure(task, cause);
    }
  }

  void periodicStopped(Object task, Throwable cause) {
    if (!tellListener(task, cause, Kind.PERIODIC_STOPPED)) {
      engine.log.warn(
          Topic.PERIODIC_STOPPED,
          () ->
              "has a periodic task that failed and will not run again: "
                  + Text.oneLine(task)
                  + ". A job given to repeat() survives failures.",
          cause);
    }
  }

  /** A deadline of the pool's passed. The caller may be the alarm thread. */
  void timedOut(Object task, Throwable cause, Kind kind) {
    String where = kind == Kind.QUEUE_TIMEOUT ? "in the queue" : "while running";
    reportTimeout(
        () -> {
          if (!tellListener(task, cause, kind)) {
            engine.log.warn(
                Topic.TIMED_OUT,
                () -> "has a task that timed out " + where + ": " + Text.oneLine(task),
                cause);
          }
        });
  }

  /** A deadline that the submitter set passed. The log hears of it only if it is not collected. */
  void timedOutForCaller(Object task, Throwable cause, Kind kind) {
    if (hasListener() || engine.audience.isPresent()) {
      reportTimeout(() -> tellListener(task, cause, kind));
    }
  }

  /** Never waits for the listener on the alarm thread, and keeps a bounded backlog for it. */
  private void reportTimeout(Runnable report) {
    Runnable counted =
        () -> {
          timeoutBacklog.decrementAndGet();
          report.run();
        };
    if (timeoutBacklog.incrementAndGet() > MAX_TIMEOUT_BACKLOG && engine.alarms.isCurrentThread()) {
      timeoutBacklog.decrementAndGet();
      engine.log.holdBack(Topic.TIMED_OUT, 1);
      return;
    }
    engine.offAlarmThread(engine.reports, counted);
  }

  boolean hasListener() {
    return listener != null;
  }

  void countTimeout(Kind kind) {
    engine.figures.count(kind == Kind.QUEUE_TIMEOUT ? Count.QUEUE_TIMEOUTS : Count.RUN_TIMEOUTS);
  }

  /** Something of the user's other than a task threw. */
  void escaped(String source, Throwable cause) {
    if (Worker.current(engine) == null || !callUncaughtHandler(cause)) {
      logEscape(source, cause);
    }
  }

  /** Every failure passes here once. Returns whether there is a listener. */
  boolean tellListener(Object task, Throwable cause, Kind kind) {
    engine.audience.failed(task, cause, kind);
    if (listener == null) {
      return false;
    }
    try {
      listener.accept(new TaskFailure(engine.name, task, cause, kind));
    } catch (Throwable fromListener) {
      logEscape("The onFailure listener", fromListener);
      logFailure(task, cause);
    }
    return true;
  }

  /** Returns whether the user has set a handler. The JVM's own would print without bound. */
  boolean callUncaughtHandler(Throwable cause) {
    Thread thread = Thread.currentThread();
    try {
      Thread.UncaughtExceptionHandler handler = thread.getUncaughtExceptionHandler();
      if (isStock(handler) && Thread.getDefaultUncaughtExceptionHandler() == null) {
        return false;
      }
      handler.uncaughtException(thread, cause);
      return true;
    } catch (Throwable fromHandler) {
      logEscape("An uncaught-exception handler", fromHandler);
      return false;
    }
  }

  private static boolean isStock(Thread.@Nullable UncaughtExceptionHandler handler) {
    return handler == null
        || (handler.getClass() == ThreadGroup.class
            && isStock(((ThreadGroup) handler).getParent()));
  }

  private void logFailure(Object task, Throwable cause) {
    engine.log.warn(Topic.FAILED, () -> "has a task that failed: " + Text.oneLine(task), cause);
  }

  private void logEscape(String source, Throwable cause) {
    engine.log.warn(
        Topic.USER_CODE, () -> "carries on after an exception. " + source + " threw it.", cause);
  }
}
