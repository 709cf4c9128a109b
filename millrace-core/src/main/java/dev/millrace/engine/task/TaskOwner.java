package dev.millrace.engine.task;

import dev.millrace.engine.report.FailureReporter;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The pool, as its futures see it. */
public interface TaskOwner {
  /** A timed wait for a condition. */
  interface Blocker {
    /** Blocks for that long at most, and returns whether the condition holds. */
    boolean block(long nanos) throws InterruptedException;
  }

  FailureReporter failures();

  /** Returns whether every accepted task has to pass the hooks, even if its future has ended. */
  boolean hooksSeeAll();

  /** Removes the entry of a future that has ended, and returns whether it was queued. */
  boolean withdraw(PoolFuture<?> future);

  /** Wakes the submitters that wait for room, so that they check whether to give up. */
  void wakeSubmitters();

  /** Marks the calling worker as idle, if it is about to publish its own entry's outcome. */
  void completing(Runnable entry);

  /**
   * Waits, on any thread, for a future or a stage.
   *
   * @param task what has to end first, if that is known
   */
  boolean await(
      @Nullable PoolFuture<?> task, long nanos, BooleanSupplier isPending, Blocker blocker)
      throws InterruptedException;
}
