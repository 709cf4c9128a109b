package dev.millrace.engine.task;

import dev.millrace.engine.report.FailureReporter;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The operations that a future needs from its pool. */
public interface TaskOwner {
  interface Blocker {
    /** Blocks until a condition holds or the time runs out, and returns whether it holds. */
    boolean block(long nanos) throws InterruptedException;
  }

  FailureReporter failures();

  /** Returns whether every accepted task must reach the hooks, even if its future is done. */
  boolean hasExecuteHooks();

  /** Removes the entry of a future that has ended, and returns whether it was queued. */
  boolean withdraw(PoolFuture<?> future);

  /** Wakes the submitters that wait for room, so that they check whether to give up. */
  void wakeSubmitters();

  /** Marks the calling worker as idle, if it is about to publish its own entry's outcome. */
  void completing(Runnable entry);

  /** Ends the calling worker's run, if it is about to run the callbacks of its own entry. */
  void beforeCallbacks(Runnable entry);

  /**
   * Waits, on any thread, for a future or a stage.
   *
   * @param task the task that must end before the wait can, or null if unknown
   */
  boolean await(
      @Nullable PoolFuture<?> task, long nanos, BooleanSupplier isPending, Blocker blocker)
      throws InterruptedException;
}
