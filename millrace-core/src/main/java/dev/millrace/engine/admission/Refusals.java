package dev.millrace.engine.admission;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.queue.QueueState;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.WorkerRegistry;
import java.util.concurrent.RejectedExecutionException;

/** Makes the exceptions that refuse a task: what happened, the pool's state, and what to do. */
public final class Refusals {
  private final LiveConfig config;
  private final RunState state;
  private final QueueState queue;
  private final WorkerRegistry registry;

  public Refusals(LiveConfig config, RunState state, QueueState queue, WorkerRegistry registry) {
    this.config = config;
    this.state = state;
    this.queue = queue;
    this.registry = registry;
  }

  RejectedExecutionException shutDown() {
    return refusal("it is shut down", "Submit tasks before shutdown.");
  }

  RejectedExecutionException full(String prefix) {
    String filled = " (" + queue.size() + " of " + queue.capacity() + ")";
    if (config.traits.isScheduler()) {
      return refusal(
          prefix + "its queue of pending timers is full" + filled,
          "Cancel the timers that are no longer needed, or raise queueCapacity.");
    }
    int threads = state.workers();
    int max = config.get().limit;
    String busy =
        threads < max
            ? "it has " + threads + " of " + max + " threads, could not start another,"
            : threads == 1 ? "its 1 thread is busy" : "all " + threads + " threads are busy";
    return refusal(
        prefix + busy + " and the queue is full" + filled,
        "Raise queueCapacity or the thread count, or choose another whenFull policy.");
  }

  private RejectedExecutionException refusal(String reason, String advice) {
    String figures = "";
    if (!state.isRunning()) {
      figures = " (" + registry.threadCount() + " threads, " + queue.size() + " queued, ";
      figures += registry.completed() + " completed)";
    }
    return new RejectedExecutionException(
        config.traits.label() + " refused a task: " + reason + figures + ". " + advice);
  }
}
