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
 * The events for JDK Flight Recorder. Until that is started, none of their classes is loaded. An
 * event for which there is no heap or stack is left out, and no error reaches the pool.
 */
public final class FlightEvents {
  // No static initializer, which could fail for good: the first event may be an OutOfMemoryError.
  private static volatile boolean absent;
  private static volatile boolean present;
  private static volatile boolean registered;

  private FlightEvents() {}

  static boolean areWanted() {
    try {
      if (!present && !absent) {
        boolean found = JdkModules.has("jdk.jfr");
        present = found;
        absent = !found;
      }
      return present && FlightRecorder.isInitialized() && (registered || register());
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

  static void rejection(String pool, WorkerThreads workers, Outcome outcome) {
    try {
      if (areWanted()) {
        new Rejection().emit(pool, workers, outcome);
      }
    } catch (VirtualMachineError | LinkageError noRoom) {
      // Left out.
    }
  }

  static void failure(
      String pool, WorkerThreads workers, Object task, Throwable cause, TaskFailure.Kind kind) {
    try {
      if (areWanted()) {
        new Failure().emit(pool, workers, task, cause, kind);
      }
    } catch (VirtualMachineError | LinkageError noRoom) {
      // Left out.
    }
  }

  static void resize(
      String pool, WorkerThreads workers, PoolConfig from, PoolConfig to, String source) {
    try {
      if (areWanted()) {
        new Resize().emit(pool, workers, from, to, source);
      }
    } catch (VirtualMachineError | LinkageError noRoom) {
      // Left out.
    }
  }

  static void stall(String pool, WorkerThreads workers, long nanos, int queued) {
    try {
      if (areWanted()) {
        new Stall().emit(pool, workers, nanos, queued);
      }
    } catch (VirtualMachineError | LinkageError noRoom) {
      // Left out.
    }
  }

  @Category("Millrace")
  @SuppressWarnings("unused") // The recorder reads the fields.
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
  @SuppressWarnings("unused")
  private static final class Rejection extends PoolEvent {
    @Label("Outcome")
    @Nullable String outcome;

    void emit(String pool, WorkerThreads workers, Outcome what) {
      if (isEnabled()) {
        describe(pool, workers);
        outcome = what.name().toLowerCase(Locale.ROOT);
        commit();
      }
    }
  }

  @Name("dev.millrace.Failure")
  @Label("Task Failed")
  @StackTrace(false)
  @SuppressWarnings("unused")
  private static final class Failure extends PoolEvent {
    @Label("Task")
    @Nullable Class<?> task;

    @Label("Cause")
    @Nullable String cause;

    @Label("Kind")
    @Nullable String kind;

    void emit(
        String pool, WorkerThreads workers, Object failed, Throwable thrown, TaskFailure.Kind how) {
      if (isEnabled()) {
        describe(pool, workers);
        task = failed.getClass();
        cause = Text.oneLine(thrown);
        kind = how.name().toLowerCase(Locale.ROOT);
        commit();
      }
    }
  }

  @Name("dev.millrace.Resize")
  @Label("Pool Resized")
  @SuppressWarnings("unused")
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

    void emit(String pool, WorkerThreads workers, PoolConfig from, PoolConfig to, String by) {
      describe(pool, workers);
      coreThreads = to.core;
      maxThreads = to.max;
      limitBefore = from.limit;
      limit = to.limit;
      source = by;
      commit();
    }
  }

  @Name("dev.millrace.Stall")
  @Label("Pool Stalled")
  @StackTrace(false)
  @SuppressWarnings("unused")
  private static final class Stall extends PoolEvent {
    @Label("Time Without Progress")
    @Timespan
    long stalledFor;

    @Label("Queued Tasks")
    int queued;

    void emit(String pool, WorkerThreads workers, long nanos, int queued) {
      describe(pool, workers);
      stalledFor = nanos;
      this.queued = queued;
      commit();
    }
  }
}
