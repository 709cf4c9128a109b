package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.state.WorkerThreads;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.TaskFailure;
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
    this.poolName = traits.name();
    this.workers = workers;
    this.log = log;
    this.listener = listener;
  }

  /** Attaches the observer that the user's code gives, if it gives one. */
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
    return !observers.current().isEmpty();
  }

  public boolean hasFailureListener() {
    return listener != null;
  }

  boolean wantsFailures() {
    return hasFailureListener() || hasObservers() || FlightEvents.areWanted();
  }

  /** Calls every observer. */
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

  /** Every failure of a task passes here once. Returns whether there is a listener. */
  public boolean taskFailed(Object task, Throwable cause, TaskFailure.Kind kind) {
    FlightEvents.failure(poolName, workers, task, cause, kind);
    try {
      dispatch(observer -> observer.taskFailed(new TaskFailure(poolName, task, cause, kind)));
    } catch (VirtualMachineError noHeapOrStack) {
      // The listener or the log is still to be told.
    }
    if (listener == null) {
      return false;
    }
    try {
      listener.accept(new TaskFailure(poolName, task, cause, kind));
    } catch (Throwable fromListener) {
      logUserCode("The onFailure listener", fromListener);
      logFailure(task, cause);
    }
    return true;
  }

  public void overloaded(Outcome outcome) {
    FlightEvents.rejection(poolName, workers, outcome);
  }

  public void resized(PoolConfig from, PoolConfig to, String source) {
    if (from.core != to.core || from.max != to.max || from.limit != to.limit) {
      FlightEvents.resize(poolName, workers, from, to, source);
    }
  }

  public void stalled(long nanos, int queued) {
    FlightEvents.stall(poolName, workers, nanos, queued);
  }

  /** Reports what a hook, a listener or any other code of the user's but a task has thrown. */
  public void userCodeThrew(String source, Throwable cause) {
    if (!workers.isWorkerThread() || !callUncaughtHandler(cause)) {
      logUserCode(source, cause);
    }
  }

  /** Returns whether the user has set a handler. The JVM's own would print without bound. */
  public boolean callUncaughtHandler(Throwable cause) {
    Thread thread = Thread.currentThread();
    try {
      Thread.UncaughtExceptionHandler handler = thread.getUncaughtExceptionHandler();
      if (isStock(handler) && Thread.getDefaultUncaughtExceptionHandler() == null) {
        return false;
      }
      handler.uncaughtException(thread, cause);
      return true;
    } catch (Throwable fromHandler) {
      logUserCode("An uncaught-exception handler", fromHandler);
      return false;
    }
  }

  private static boolean isStock(Thread.@Nullable UncaughtExceptionHandler handler) {
    return handler == null
        || (handler.getClass() == ThreadGroup.class
            && isStock(((ThreadGroup) handler).getParent()));
  }

  /** Interrupts a thread, which may be of a user's class and throw. */
  public void interrupt(Thread thread) {
    try {
      thread.interrupt();
    } catch (Throwable failure) {
      log.warn(Topic.THREADS, () -> "could not interrupt a thread.", failure);
    }
  }

  void logFailure(Object task, Throwable cause) {
    log.warn(Topic.FAILED, () -> "has a task that failed: " + Text.oneLine(task), cause);
  }

  private void logUserCode(String source, Throwable cause) {
    log.warn(
        Topic.USER_CODE, () -> "carries on after an exception. " + source + " threw it.", cause);
  }
}
