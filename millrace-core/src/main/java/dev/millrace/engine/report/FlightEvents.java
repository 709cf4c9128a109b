package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.state.WorkerThreads;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.JdkModules;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure;
import java.util.Locale;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/**
 * The events for JDK Flight Recorder. No event class is loaded until the recorder starts. An event
 * for which there is no heap or stack is left out, and no error reaches the pool.
 */
@SuppressWarnings("unused") // The recorder reads the fields of the events.
public final class FlightEvents {
  // No static initializer, whose failure is permanent: the first event may occur on a full heap.
  private static volatile @Nullable Boolean hasModule;
  private static volatile boolean registered;

  private final String pool;
  private final WorkerThreads workers;

  FlightEvents(String pool, WorkerThreads workers) {
    this.pool = pool;
    this.workers = workers;
  }

  static boolean areWanted() {
    try {
      if (hasModule == null) {
        hasModule = JdkModules.has("jdk.jfr");
      }
      return hasModule && FlightRecorder.isInitialized() && (registered || register());
    } catch (VirtualMachineError | LinkageError noRoom) {
      return false;
    }
  }

  /** The recorder gives each event class a static initializer, which registers it. */
  private static boolean register() {
    if (StackGuard.hasRoomToStartSubsystem() && HeapGuard.hasRoomToStartSubsystem()) {
      new Rejection().begin();
      new Failure().begin();
      new Resize().begin();
      new Stall().begin();
      registered = true;
    }
    return registered;
  }

  public void overloaded(Outcome outcome) {
    try {
      if (areWanted()) {
        Rejection event = new Rejection();
        event.outcome = outcome.name().toLowerCase(Locale.ROOT);
        event.describe(pool, workers);
        event.commit();
      }
    } catch (VirtualMachineError | LinkageError noRoom) {
      // The event is left out.
    }
  }

  void taskFailed(Object task, Throwable cause, TaskFailure.Kind kind) {
    try {
      if (areWanted()) {
        Failure event = new Failure();
        event.task = task.getClass();
        event.cause = event.isEnabled() ? Text.oneLine(cause) : null;
        event.kind = kind.name().toLowerCase(Locale.ROOT);
        event.describe(pool, workers);
        event.commit();
      }
    } catch (VirtualMachineError | LinkageError noRoom) {
      // The event is left out.
    }
  }

  public void resized(PoolConfig from, PoolConfig to, String source) {
    try {
      if ((from.core != to.core || from.max != to.max || from.limit != to.limit) && areWanted()) {
        Resize event = new Resize();
        event.coreThreads = to.core;
        event.maxThreads = to.max;
        event.limitBefore = from.limit;
        event.limit = to.limit;
        event.source = source;
        event.describe(pool, workers);
        event.commit();
      }
    } catch (VirtualMachineError | LinkageError noRoom) {
      // The event is left out.
    }
  }

  public void stalled(long nanos, int queued) {
    try {
      if (areWanted()) {
        Stall event = new Stall();
        event.stalledFor = nanos;
        event.queued = queued;
        event.describe(pool, workers);
        event.commit();
      }
    } catch (VirtualMachineError | LinkageError noRoom) {
      // The event is left out.
    }
  }

  @Category("Millrace")
  private abstract static class PoolEvent extends Event {
    @Label("Pool")
    @Nullable String pool;

    @Label("Threads")
    int threads;

    final void describe(String name, WorkerThreads workers) {
      pool = name;
      threads = workers.threadCount();
    }
  }

  @Name("dev.millrace.Rejection")
  @Label("Task Not Accepted")
  private static final class Rejection extends PoolEvent {
    @Label("Outcome")
    @Nullable String outcome;
  }

  @Name("dev.millrace.Failure")
  @Label("Task Failed")
  @StackTrace(false)
  private static final class Failure extends PoolEvent {
    @Label("Task")
    @Nullable Class<?> task;

    @Label("Cause")
    @Nullable String cause;

    @Label("Kind")
    @Nullable String kind;
  }

  @Name("dev.millrace.Resize")
  @Label("Pool Resized")
  private static final class Resize extends PoolEvent {
    @Label("Core Threads")
    int coreThreads;

    @Label("Max Threads")
    int maxThreads;

    @Label("Limit Before")
    int limitBefore;

    @Label("Limit")
    int limit;

    @Label("Source")
    @Nullable String source;
  }

  @Name("dev.millrace.Stall")
  @Label("Pool Stalled")
  @StackTrace(false)
  private static final class Stall extends PoolEvent {
    @Label("Time Without Progress")
    @Timespan
    long stalledFor;

    @Label("Queued Tasks")
    int queued;
  }
}
