package dev.millrace.engine;

import dev.millrace.internal.queue.Wrapper;
import dev.millrace.policy.ContextPropagator.Snapshot;
import org.jspecify.annotations.Nullable;

/** A task with what has to travel beside it. Most tasks need none, and users never see one. */
final class Envelope extends Wrapper implements Runnable {
  final Runnable task;

  /** The future that the task completes: the task itself, or one that it wraps. */
  final @Nullable PoolFuture<?> future;

  final @Nullable Snapshot context;
  final @Nullable QueueDeadline deadline;
  final @Nullable Ticket ticket;

  /** Set by its submitter, before any other thread can run it. */
  @Nullable AgentContext agentContext;

  /** How many tasks it stands for in the timings; 0 if it was not drawn. */
  final int weight;

  /** Whether it knows when it arrived. A clock read costs as much as a small task. */
  final boolean stamped;

  final long arrival;

  Envelope(
      Runnable task,
      @Nullable PoolFuture<?> future,
      @Nullable Snapshot context,
      @Nullable AgentContext agentContext,
      @Nullable QueueDeadline deadline,
      @Nullable Ticket ticket,
      int weight,
      boolean stamped) {
    this.weight = weight;
    this.stamped = stamped;
    this.arrival = stamped ? System.nanoTime() : 0;
    this.task = task;
    this.future = future;
    this.context = context;
    this.agentContext = agentContext;
    this.deadline = deadline;
    this.ticket = ticket;
  }

  /** Returns the task that a queue entry stands for. */
  static Runnable taskOf(Runnable entry) {
    return entry instanceof Envelope envelope ? envelope.task : entry;
  }

  /** Returns the agents' context of a queue entry, if it carries one. */
  static @Nullable AgentContext agentContextOf(Runnable entry) {
    return AgentContext.PRESENT && entry instanceof Envelope envelope
        ? envelope.agentContext
        : null;
  }

  /** Ends an entry's wait in the queue, so that its deadline no longer applies. */
  static void stopWaiting(Runnable entry) {
    if (entry instanceof Envelope envelope && envelope.deadline != null) {
      envelope.deadline.disarm();
    }
    Child child = Child.of(entry);
    if (child != null) {
      child.leftQueue();
    }
  }

  @Override
  public Object original() {
    return task;
  }

  /** Runs the task in its context. This is for threads other than our workers. */
  @Override
  @SuppressWarnings("try") // The scope is there to be closed.
  public void run() {
    boolean installed = false;
    try (var scope = context == null ? null : context.install()) {
      installed = true;
      AgentContext.run(task, agentContext);
    } catch (Throwable failure) {
      if (!installed && future != null) {
        future.setException(failure);
      }
      throw failure;
    }
  }
}
