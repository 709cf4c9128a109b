package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.report.TaskKind.KindName;
import dev.millrace.engine.state.WorkerThreads;
import dev.millrace.internal.support.Text;
import dev.millrace.policy.ContextPropagator.Snapshot;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.TaskFailure;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Passes what happens in a pool to the user's code and to the flight recorder. What that code
 * throws is logged, and never reaches the pool.
 */
public final class EventDispatcher {
  /**
   * Whether a framework has spoken of any task, so that other programs never load {@link
   * TaskLabels}. It is only ever set, and whoever passes a labelled task on publishes it too.
   */
  public static boolean labelsInUse;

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

  static void useLabels() {
    if (!labelsInUse) { // Submitters read it for each task.
      labelsInUse = true;
    }
  }

  /** Returns the task for a new future: itself, or a wrapper with the name that it is given. */
  public static <T extends @Nullable Object> Callable<T> labelled(Callable<T> task) {
    return labelsInUse ? TaskLabels.forFuture(Objects.requireNonNull(task, "task")) : task;
  }

  /** Returns what a submitted task stands for: a {@link KindName}, another task, or itself. */
  public static Object shown(Object task) {
    return labelsInUse ? TaskLabels.shown(task) : task;
  }

  /** Returns a stand-in for a task, in a report that another thread may make later. */
  static Object pin(Object task) {
    return pin(task, null);
  }

  /** As {@link #pin(Object)}, for a task that the given future runs. */
  public static Object pin(Object task, @Nullable Object future) {
    try {
      return labelsInUse ? TaskLabels.pin(task, future) : task;
    } catch (VirtualMachineError noHeapOrStack) {
      return task;
    }
  }

  private static Object unpin(Object pinned) {
    return labelsInUse && pinned instanceof TaskLabels.Pinned label ? label.shown() : pinned;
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

  /**
   * Reports a task's failure, which must be done only once. Returns true if it needs no logging: a
   * listener exists, or a framework has logged it.
   */
  public boolean taskFailed(Object submitted, Throwable cause, Kind kind) {
    Object pinned = pin(submitted);
    Object task = unpin(pinned);
    flight.taskFailed(task, cause, kind);
    try {
      dispatch(observer -> observer.taskFailed(new TaskFailure(poolName, task, cause, kind)));
    } catch (VirtualMachineError noHeapOrStack) {
      // Ignored, so that the listener or the log still receives the failure.
    }
    if (listener == null) {
      return kind == Kind.THREW && isLoggedByFramework(cause);
    }
    try {
      listener.accept(new TaskFailure(poolName, task, cause, kind));
    } catch (Throwable fromListener) {
      logUserCode("The onFailure listener", fromListener);
      logFailure(pinned, cause, kind);
    }
    return true;
  }

  static boolean isLoggedByFramework(Throwable cause) {
    return labelsInUse && TaskNotes.isLogged(cause);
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
      logAbout(task, Topic.FAILED, "has a task that failed: ", "", cause);
    } else if (kind == Kind.PERIODIC_STOPPED) {
      String what = "has a periodic task that failed and will not run again: ";
      String advice = ". A job given to repeat() survives failures.";
      logAbout(task, Topic.PERIODIC_STOPPED, what, advice, cause);
    } else {
      String what =
          kind == Kind.QUEUE_TIMEOUT
              ? "has a task that timed out in the queue: "
              : "has a task that timed out while running: ";
      logAbout(task, Topic.TIMED_OUT, what, "", cause);
    }
  }

  /** Logs a message that names a task, in the context that a framework has given for that. */
  void logAbout(Object task, Topic topic, String before, String after, Throwable cause) {
    Object pinned = pin(task);
    Supplier<String> message = () -> before + Text.oneLine(unpin(pinned)) + after;
    Snapshot context =
        labelsInUse && pinned instanceof TaskLabels.Pinned label ? label.logContext() : null;
    if (context == null) {
      log.warn(topic, message, cause);
    } else {
      logIn(context, () -> log.warn(topic, message, cause));
    }
  }

  @SuppressWarnings("try") // The scope is there to be closed.
  private void logIn(Snapshot context, Runnable write) {
    boolean[] written = {false};
    try (var scope = context.install()) {
      context.run(
          () -> {
            written[0] = true;
            write.run();
          });
    } catch (Throwable fromContext) {
      logUserCode("A log context", fromContext);
    }
    if (!written[0]) {
      write.run();
    }
  }

  private void logUserCode(String source, Throwable cause) {
    log.warn(
        Topic.USER_CODE, () -> "carries on after an exception. " + source + " threw it.", cause);
  }
}
