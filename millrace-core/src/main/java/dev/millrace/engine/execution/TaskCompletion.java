package dev.millrace.engine.execution;

import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.PoolCounters;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.QueuedTask;
import java.util.List;
import java.util.function.Consumer;

/**
 * Ends every task. However a task leaves the pool, the thread that owns it calls one of these
 * methods, once, and nothing else counts an outcome.
 *
 * <p>The steps are always the same, and in this order: release what the task held while it waited,
 * count it, cancel its futures if required, and try to terminate the pool. So a thread that sees a
 * future cancelled here also sees it counted. To prevent termination between a task's removal and
 * its end, the caller takes a {@link TerminationGuard#hold}.
 */
public final class TaskCompletion {
  /** What becomes of the futures of a task that no worker has run. */
  public enum Disposal {
    /** The futures are left alone: they are done, or other code will run the task. */
    KEEP,
    /** The user gets the task. Only the futures that the user cannot reach are cancelled. */
    HAND_OVER,
    /** The futures are cancelled. One that cannot be reached is logged. */
    CANCEL,
    /** The futures are cancelled, and the loss of the task is logged. */
    DROP
  }

  private final PoolCounters counters;
  private final EventDispatcher events;
  private final TaskCanceller canceller;
  private final TerminationGuard guard;
  private final HelperExecutor callbacks;

  public TaskCompletion(
      PoolCounters counters,
      EventDispatcher events,
      TaskCanceller canceller,
      TerminationGuard guard,
      HelperExecutor callbacks) {
    this.counters = counters;
    this.events = events;
    this.canceller = canceller;
    this.guard = guard;
    this.callbacks = callbacks;
  }

  /**
   * Releases and counts a task. A task that a worker has run needs nothing more: its futures are
   * done, and the worker tries to terminate the pool when it exits.
   *
   * @param hasPermit whether its lane will count it when the caller returns its permit
   */
  public static void record(
      Runnable entry, Outcome outcome, Outcome.Counter counter, boolean hasPermit) {
    QueuedTask.leftQueue(entry);
    AgentContext.ended(entry, outcome);
    counter.count(outcome);
    if (!hasPermit && entry instanceof QueuedTask queued && queued.lane != null) {
      queued.lane.ended(outcome);
    }
  }

  /** Ends a task and leaves its futures alone. */
  public void end(Runnable entry, Outcome outcome) {
    end(entry, outcome, Disposal.KEEP, "");
  }

  /** Ends a task that will never run, and logs it with the given reason. */
  public void drop(Runnable entry, String reason) {
    end(entry, Outcome.DROPPED, Disposal.DROP, reason);
  }

  public void end(Runnable entry, Outcome outcome, Disposal disposal, String reason) {
    record(entry, outcome, counters, false);
    if (outcome.isOverload()) {
      events.flight.overloaded(outcome);
    }
    if (disposal != Disposal.KEEP) {
      canceller.dispose(entry, disposal, reason);
    }
    guard.tryTerminate();
  }

  /** Ends tasks that have left the queue together. Their callbacks may wait for each other. */
  public void endAll(List<Runnable> entries, Outcome outcome, Disposal disposal, String reason) {
    if (!entries.isEmpty()) {
      guard.runHeld(
          () -> {
            for (Runnable entry : entries) {
              record(entry, outcome, counters, false);
            }
            disposeAll(entries, disposal, reason);
          });
    }
  }

  private void disposeAll(List<Runnable> entries, Disposal disposal, String reason) {
    List<Runnable> affected =
        disposal == Disposal.HAND_OVER
            ? entries.stream().filter(canceller::mayBeHidden).toList()
            : entries;
    Consumer<Runnable> dispose = entry -> canceller.dispose(entry, disposal, reason);
    if (entries.size() < 2 || affected.stream().noneMatch(canceller::hasCallbacks)) {
      affected.forEach(dispose);
    } else {
      new BulkCancellation(guard, callbacks, affected, dispose)
          .run(affected.size() < entries.size());
    }
  }
}
