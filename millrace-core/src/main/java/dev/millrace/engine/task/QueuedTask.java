package dev.millrace.engine.task;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.internal.queue.Locator;
import dev.millrace.internal.queue.Wrapper;
import dev.millrace.policy.ContextPropagator.Snapshot;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A task together with its future, context, time-out and arrival time. Users never see one.
 *
 * <p>Most tasks need none of these, and are queued unwrapped. An <em>entry</em> is either form, and
 * the static methods here take both. A task's future is always reachable from its entry.
 */
public final class QueuedTask extends Wrapper implements Runnable, Locator {
  /** The arrival time of an untimed task. Reading the clock costs as much as a small task. */
  public static final long UNTIMED = Long.MIN_VALUE;

  /** Notified when a task has been accepted, and when it stops waiting in the queue. */
  public interface Listener {
    void accepted();

    /** It may be called more than once, and before {@link #accepted}. */
    void leftQueue();
  }

  /** A task's place in a lane. */
  public interface InLane {
    /** Counts for its lane the outcome of a task that has no permit. */
    void ended(Outcome outcome);
  }

  /** A task whose future the user never gets, so the pool must cancel it if it will not run. */
  public interface Hidden extends Future<@Nullable Void> {}

  public final Runnable task;

  /** The pool's future that the task completes: the task itself, or one that it wraps. */
  public final @Nullable PoolFuture<?> future;

  // Set by the submitter, before the task is offered to the queue.
  public @Nullable Snapshot context;
  public @Nullable AgentContext agentContext;
  public @Nullable QueueTimeout timeout;
  public @Nullable Listener listener;
  public @Nullable InLane lane;

  /** Null unless the task was classified when it was submitted. */
  public @Nullable TaskKind kind;

  public long arrival = UNTIMED;

  /** How many tasks this sample represents in the timings; 0 if the task was not sampled. */
  public int weight;

  // The position in the queue. Unused if there is a future, which then records the position.
  private @Nullable Object container;
  private int slot;

  public QueuedTask(Runnable task, @Nullable PoolFuture<?> future) {
    this.task = task;
    this.future = future;
  }

  /** Returns the task as it was given to {@code execute}. */
  public static Runnable taskOf(Runnable entry) {
    return entry instanceof QueuedTask queued ? queued.task : entry;
  }

  public static @Nullable PoolFuture<?> futureOf(Runnable entry) {
    if (entry instanceof PoolFuture<?> future) {
      return future;
    }
    return entry instanceof QueuedTask queued ? queued.future : null;
  }

  /** Returns the future that a submitter may wait for, which in a scheduler is inside the timer. */
  public static @Nullable SubmittedFuture<?> submittedOf(Runnable entry) {
    PoolFuture<?> future = futureOf(entry);
    return future == null ? null : future.submitted();
  }

  /** Returns what records an entry's place in the queue, so that removal needs no search. */
  public static @Nullable Locator locatorOf(Runnable entry) {
    return entry instanceof QueuedTask queued ? queued.locator() : futureOf(entry);
  }

  public Locator locator() {
    return future == null ? this : future;
  }

  /** Cancels an entry's queue time-out and notifies its listener. It is idempotent. */
  public static void leftQueue(Runnable entry) {
    if (entry instanceof QueuedTask queued) {
      if (queued.timeout != null) {
        queued.timeout.cancel();
      }
      if (queued.listener != null) {
        queued.listener.leftQueue();
      }
    }
  }

  /** Returns the user's own task, even if {@code submit} has put it into a future. */
  public Object userTask() {
    return future == null ? task : future.task();
  }

  /** Returns what the user gave to {@code execute}, even if a scheduler has put it into a timer. */
  public Object executedTask() {
    return future instanceof Delayed ? future.task() : task;
  }

  /**
   * Returns whether this is the task of a {@code CompletableFuture} that is not ours. Such a task
   * is a {@code Future}, but cancelling it does not complete the one that the user holds.
   */
  public boolean completesForeignStage() {
    return userTask() instanceof CompletableFuture.AsynchronousCompletionTask;
  }

  /** Returns the future that the user holds for such a task, if Millrace's agent shows it. */
  public @Nullable CompletableFuture<?> foreignStage() {
    return AgentContext.STAGES == null ? null : AgentContext.STAGES.futureOf(userTask());
  }

  /** Returns whether the user cannot reach its future, so that only the pool can cancel it. */
  public boolean isHidden() {
    SubmittedFuture<?> submitted = submittedOf(this);
    return (submitted != null && submitted.isHidden()) || userTask() instanceof Hidden;
  }

  @Override
  public void storedAt(@Nullable Object container, int slot) {
    this.container = container;
    this.slot = slot;
  }

  @Override
  public @Nullable Object container() {
    return container;
  }

  @Override
  public int slot() {
    return slot;
  }

  @Override
  public Object original() {
    return task;
  }

  /** Runs the task in its context. This is for threads other than the pool's workers. */
  @Override
  public void run() {
    if (context == null) {
      AgentContext.run(task, agentContext);
      return;
    }
    ContextRun run = ContextRun.of(() -> AgentContext.run(task, agentContext));
    try {
      run.runIn(context);
    } catch (Throwable failure) {
      if (!run.hasStarted() && future != null) {
        future.failFromOutside(failure);
      }
      throw failure;
    }
  }
}
