package dev.millrace.engine.config;

/**
 * The properties of a pool that never change.
 *
 * <p>A pool from a JDK-style constructor must follow the JDK's contract, whereas a pool from a
 * builder can behave more safely. Each difference has a method here.
 *
 * @param name the name used in thread names and messages
 * @param queueKind where its tasks wait
 * @param fromBuilder whether it was made by a builder, and not by a JDK-style constructor
 * @param single whether it refuses a second worker, keeps order, and ends when it is unreachable
 */
public record PoolTraits(String name, QueueKind queueKind, boolean fromBuilder, boolean single) {
  /** The queues, which differ in the settings that they allow. */
  public enum QueueKind {
    WORK_QUEUE,
    FOREIGN,
    TIMERS
  }

  /** Returns the prefix of every message about this pool. */
  public String label() {
    return "Pool \"" + name + "\"";
  }

  public boolean isScheduler() {
    return queueKind == QueueKind.TIMERS;
  }

  /** Returns whether a worker that waits for queued tasks has a spare thread run them. */
  public boolean lendsSlots() {
    return fromBuilder;
  }

  /** Returns whether {@code shutdownNow} and clearing the queue cancel what they remove. */
  public boolean cancelsRemovedTasks() {
    return fromBuilder;
  }

  /** Returns whether {@code invokeAll} and {@code invokeAny} wait for room in a full pool. */
  public boolean bulkCallsWaitForRoom() {
    return fromBuilder;
  }

  /** Returns whether a thread is replaced after any exception, not only an {@code Error}. */
  public boolean replacesThreadAfterException() {
    return !fromBuilder;
  }

  /** Returns whether the first task that an {@code execute} override passes on is its wrapper. */
  public boolean decoratorArrivesFirst() {
    return fromBuilder;
  }

  /** Returns whether the JDK's discard policies drop even the task of a CompletableFuture. */
  public boolean jdkPoliciesDropAnything() {
    return !fromBuilder;
  }

  /** Returns whether a scheduler adds threads, up to its maximum, for timers that are due. */
  public boolean growsForDueTimers() {
    return fromBuilder;
  }

  /**
   * Returns whether by default cancelled timers are removed at once, and shutdown cancels and logs
   * the pending timers.
   */
  public boolean dropsTimersEarly() {
    return fromBuilder;
  }

  /** Returns whether a task that is put straight into {@code getQueue()} gets a thread. */
  public boolean startsWorkerForDirectAdd() {
    return fromBuilder;
  }

  /** Returns whether {@code close()} waits for all tasks even when Spring calls it at exit. */
  public boolean alwaysWaitsInClose() {
    return fromBuilder;
  }
}
