package dev.millrace.engine.admission;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.Room;
import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.limit.QueueDelay;
import dev.millrace.internal.support.Text;
import org.jspecify.annotations.Nullable;

/** Writes the messages of a pool's refusals: what happened, the pool's state, and what to do. */
final class Refusals {
  private final LiveConfig config;
  private final RunState state;
  private final SubmitterQueue queue;
  private final WorkerRegistry registry;

  /**
   * An overloaded pool refuses many tasks with the same figures, so it reuses the last message. Any
   * submitter writes this field; the record's final fields make a racy read safe.
   */
  private @Nullable Message last;

  /** A message of a running pool, and everything that it was made from. */
  private record Message(
      String prefix, int threads, int limit, int size, int capacity, String text) {}

  Refusals(LiveConfig config, RunState state, SubmitterQueue queue, WorkerRegistry registry) {
    this.config = config;
    this.state = state;
    this.queue = queue;
    this.registry = registry;
  }

  /** Says why there is no place for an entry. The prefix is empty or ends in a semicolon. */
  String whenFull(Runnable entry, String prefix, @Nullable QueueDelay delay) {
    int size = queue.size();
    int capacity = queue.capacity();
    LaneTask inLane = LaneTask.of(entry);
    if (inLane != null) {
      return opening() + prefix + Room.explain(inLane, size, capacity);
    }
    PoolConfig now = config.get();
    int threads = state.workers();
    if (now.maxQueueDelayNanos != 0 && delay != null && delay.isAbove() && size < capacity) {
      String limit = Text.duration(now.maxQueueDelayNanos);
      String counts = " (" + threads + " threads, " + size + " queued)";
      return message(
          prefix + "it is further behind than maxQueueDelay, " + limit + counts,
          "Raise maxQueueDelay or the thread count, or choose another whenFull policy.");
    }
    Message known = last;
    if (known != null
        && known.threads == threads
        && known.limit == now.limit
        && known.size == size
        && known.capacity == capacity
        && known.prefix.equals(prefix)
        && state.isRunning()) {
      return known.text;
    }
    // If the pool has shut down, the text has more figures, but then it is never read from here.
    String text = queueIsFull(prefix, threads, now.limit, size, capacity);
    last = new Message(prefix, threads, now.limit, size, capacity, text);
    return text;
  }

  private String queueIsFull(String prefix, int threads, int limit, int size, int capacity) {
    String filled = " (" + size + " of " + capacity + ")";
    if (config.traits.isScheduler()) {
      return message(
          prefix + "its queue of pending timers is full" + filled,
          "Cancel the timers that are no longer needed, or raise queueCapacity.");
    }
    String busy =
        threads < limit
            ? "it has " + threads + " of " + limit + " threads, could not start another,"
            : threads == 1 ? "its 1 thread is busy" : "all " + threads + " threads are busy";
    return message(
        prefix + busy + " and the queue is full" + filled,
        "Raise queueCapacity or the thread count, or choose another whenFull policy.");
  }

  /** Puts a reason and advice into a message. After shutdown it adds what is left to do. */
  String message(String reason, String advice) {
    String counts = "";
    if (!state.isRunning()) {
      counts = " (" + registry.threadCount() + " threads, " + queue.size() + " queued, ";
      counts += registry.completed() + " completed)";
    }
    return opening() + reason + counts + ". " + advice;
  }

  private String opening() {
    return config.traits.label() + " refused a task: ";
  }
}
