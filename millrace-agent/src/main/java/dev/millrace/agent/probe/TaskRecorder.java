package dev.millrace.agent.probe;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.agent.support.EarlyEvents;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.kind.Kinds;
import dev.millrace.engine.queue.WaitTimer;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.report.Timings;
import dev.millrace.internal.support.WeakIdentityMap;
import dev.millrace.stats.TaskFailure;
import java.util.concurrent.Delayed;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Samples one pool's tasks as they come, start and end, on the threads that submit and run them. It
 * samples as a Millrace pool on a user's queue does, since neither may wrap a task.
 */
final class TaskRecorder {
  /** The periodic futures whose failure has been counted. */
  private static final WeakIdentityMap<Boolean> STOPPED = new WeakIdentityMap<>();

  final Kinds kinds = new Kinds();
  final Timings timings;
  final WaitTimer waits;
  final EarlyEvents events = new EarlyEvents();
  final LongAdder failed = new LongAdder();
  final LongAdder rejected = new LongAdder();

  /** The calls of the rejection handler, whatever it did with the task. */
  final LongAdder overloads = new LongAdder();

  /** Set when a task comes or starts, and cleared by each tick. */
  volatile boolean used;

  private final PoolTraits traits;

  /** A sampled task that is being offered to the queue. */
  record Offer(WaitTimer waits, WaitTimer.Mark mark) {
    void end(boolean added) {
      waits.afterOffer(mark, added);
    }
  }

  TaskRecorder(PoolTraits traits, WaitTimer.Source queue) {
    this.traits = traits;
    timings = new Timings(traits, null);
    waits = new WaitTimer(queue, timings);
  }

  /** Notes who submits a sampled task. */
  void submitting(Runnable task) {
    noteUse();
    if (timings.submitters.draw() > 0) {
      long now = System.nanoTime();
      timings.submitters.recordSample(now);
      kinds.submittedBare(UnwrappedTask.from(task).code(), now);
    }
  }

  @Nullable Offer offering(Runnable task) {
    submitting(task);
    WaitTimer.Mark mark = waits.beforeOffer();
    return mark == null ? null : new Offer(waits, mark);
  }

  /**
   * As in Millrace's pools, a task that is run by its caller or given to a custom handler is not
   * lost.
   */
  void rejected(ThreadPoolExecutor pool, RejectedExecutionHandler handler, boolean threw) {
    overloads.increment();
    Class<?> policy = handler.getClass();
    boolean lost =
        policy == ThreadPoolExecutor.CallerRunsPolicy.class
            ? !threw && pool.isShutdown()
            : threw
                || policy == ThreadPoolExecutor.DiscardPolicy.class
                || policy == ThreadPoolExecutor.DiscardOldestPolicy.class;
    if (lost) {
      rejected.increment();
    } else {
      timings.handedToHandler();
    }
  }

  void start(WorkerSlot worker, Runnable entry, boolean wasQueued) {
    noteUse();
    UnwrappedTask task = UnwrappedTask.from(entry);
    worker.start(task);
    WaitTimer.Mark mark = wasQueued && !traits.isScheduler() ? waits.removed() : null;
    int weight = Timings.ON ? timings.starts.draw() : 0;
    if (mark != null || weight > 0) {
      startTiming(worker, entry, kinds.ofTask(task.code(), true), mark, weight, wasQueued);
    }
  }

  private void startTiming(
      WorkerSlot worker,
      Runnable entry,
      TaskKind kind,
      WaitTimer.@Nullable Mark mark,
      int weight,
      boolean wasQueued) {
    if (mark != null) {
      waited(kind, System.nanoTime() - mark.arrival, mark.weight);
    } else if (!wasQueued) {
      waited(kind, 0, weight);
    } else if (traits.isScheduler() && entry instanceof Delayed timer) {
      waited(kind, -timer.getDelay(NANOSECONDS), weight);
    }
    if (weight > 0) {
      long now = System.nanoTime();
      timings.starts.recordSample(now);
      worker.timedSince = now;
      worker.weight = weight;
      worker.timedKind = kind;
    }
  }

  private void waited(TaskKind kind, long nanos, int weight) {
    timings.waited(kind, nanos, weight);
    events.observer().taskWaited(Math.max(nanos, 0), weight, kind::name);
  }

  /** Ends the worker's task, if it has one. */
  void end(WorkerSlot worker, @Nullable Throwable thrown) {
    UnwrappedTask task = worker.end();
    if (task == null) {
      return;
    }
    Throwable failure = thrown != null ? thrown : newFailureOf(task);
    TaskKind kind = worker.timedKind;
    if (kind != null) {
      worker.timedKind = null;
      long nanos = System.nanoTime() - worker.timedSince;
      timings.ran(kind, nanos, worker.weight, failure == null ? Outcome.SUCCEEDED : Outcome.FAILED);
      events.observer().taskRan(nanos, worker.weight, kind::name);
    }
    if (failure != null) {
      failed.increment();
      TaskFailure.Kind how =
          task.isPeriodic() ? TaskFailure.Kind.PERIODIC_STOPPED : TaskFailure.Kind.THREW;
      events.observer().taskFailed(new TaskFailure(traits.name(), task.code(), failure, how));
    }
  }

  /** A worker that is slow to end a periodic task's run also sees the failure of a later run. */
  private static @Nullable Throwable newFailureOf(UnwrappedTask task) {
    Throwable failure = task.failure();
    Object future = task.future();
    boolean counted =
        failure != null && future != null && task.isPeriodic() && !STOPPED.add(future, true);
    return counted ? null : failure;
  }

  private void noteUse() {
    if (!used) { // Its cache line stays shared.
      used = true;
    }
  }
}
