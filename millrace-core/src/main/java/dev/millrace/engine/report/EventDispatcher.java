package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.state.WorkerThreads;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.TaskFailure;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Passes what happens in a pool to the user's code and to the flight recorder. What that code
 * throws is logged, and never reaches the pool.
 */
public final class EventDispatcher {
  public final Observers observers;
  public final FlightEvents flight;
  private final String poolName;
  private final WorkerThreads workers;
  private final PoolLog log;
  private final @Nullable Consumer<? super TaskFailure> listener;

  public EventDispatcher(
      PoolTraits traits,
      WorkerThreads workers,
      PoolLog log,
      @Nullable Consumer<? super TaskFailure> listener) {
    this.observers = new Observers(traits);
    this.flight = new FlightEvents(traits.name(), workers);
    this.poolName = traits.name();
    this.workers = workers;
    this.log = log;
    this.listener = listener;
  }

  /** Attaches the observer that the user's supplier returns, unless it returns null. */
  public void attach(Object owner, Supplier<@Nullable PoolObserver> source) {
    try {
      PoolObserver observer = source.get();
      if (observer != null) {
        observers.add(owner, observer);
      }
    } catch (Throwable failure) {
      userCodeThrew("Attaching an observer", failure);
    }
  }

  public boolean hasObservers() {
    return observers.anyWantsEvents();
  }

  public boolean hasFailureListener() {
    return listener != null;
  }

  boolean wantsFailures() {
    return hasFailureListener() || hasObservers() || FlightEvents.areWanted();
  }

  public void dispatch(Consumer<PoolObserver> event) {
    List<Observers.Attached> current = observers.current();
    for (int i = 0; i < current.size(); i++) {
      try {
        event.accept(current.get(i).observer());
      } catch (Throwable failure) {
        userCodeThrew("An observer", failure);
      }
    }
  }

  /** Reports a task's failure, which must be done only once. Returns whether a listener exists. */
  public boolean taskFailed(Object task, Throwable cause, Kind kind) {
    flight.taskFailed(task, cause, kind);
    try {
      dispatch(observer -> observer.taskFailed(new TaskFailure(poolName, task, cause, kind)));
    } catch (VirtualMachineError noHeapOrStack) {
      // Ignored, so that the listener or the log still receives the failure.
    }
    if (listener == null) {
      return false;
    }
    try {
      listener.accept(new TaskFailure(poolName, task, cause, kind));
    } catch (Throwable fromListener) {
      logUserCode("The onFailure listener", fromListener);
      logFailure(task, cause, kind);
    }
    return true;
  }

  /** Reports an exception from user code other than a task, such as a hook or a listener. */
  public void userCodeThrew(String source, Throwable cause) {
    if (!workers.isWorkerThread() || !callUncaughtHandler(cause)) {
      logUserCode(source, cause);
    }
  }

  /** Returns whether a user's handler ran. The JVM's default has no rate limit and is skipped. */
  public boolean callUncaughtHandler(Throwable cause) {
    Thread thread = Thread.currentThread();
    try {
      Thread.UncaughtExceptionHandler handler = thread.getUncaughtExceptionHandler();
      if (isJdkDefault(handler) && Thread.getDefaultUncaughtExceptionHandler() == null) {
        return false;
      }
      handler.uncaughtException(thread, cause);
      return true;
    } catch (Throwable fromHandler) {
      logUserCode("An uncaught-exception handler", fromHandler);
      return false;
    }
  }

  private static boolean isJdkDefault(Thread.@Nullable UncaughtExceptionHandler handler) {
    return handler == null
        || (handler.getClass() == ThreadGroup.class
            && isJdkDefault(((ThreadGroup) handler).getParent()));
  }

  /** Interrupts a thread, and logs what an overridden {@code interrupt()} throws. */
  public void interrupt(Thread thread) {
    try {
      thread.interrupt();
    } catch (Throwable failure) {
      log.warn(Topic.THREADS, () -> "could not interrupt a thread.", failure);
    }
  }

  void logFailure(Object task, Throwable cause, Kind kind) {
    if (kind == Kind.THREW) {
      log.warn(Topic.FAILED, () -> "has a task that failed: " + Text.oneLine(task), cause);
    } else if (kind == Kind.PERIODIC_STOPPED) {
      String what = "has a periodic task that failed and will not run again: ";
      String advice = ". A job given to repeat() survives failures.";
      log.warn(Topic.PERIODIC_STOPPED, () -> what + Text.oneLine(task) + advice, cause);
    } else {
      String where = kind == Kind.QUEUE_TIMEOUT ? "in the queue: " : "while running: ";
      log.warn(
          Topic.TIMED_OUT, () -> "has a task that timed out " + where + Text.oneLine(task), cause);
    }
  }

  private void logUserCode(String source, Throwable cause) {
    log.warn(
        Topic.USER_CODE, () -> "carries on after an exception. " + source + " threw it.", cause);
  }
}
