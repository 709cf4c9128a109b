package dev.millrace.engine.task;

/** The tasks of one call of {@code invokeAll}, {@code invokeAny} or {@code forEach}. */
public interface TaskGroup {
  /** Returns whether the caller never gets the futures. */
  boolean hidesFutures();

  /**
   * Waits for room for a task that did not fit. Returns false if the overload policy must handle
   * the task, or if the bulk call has ended, in which case the task has been cancelled.
   *
   * @param mayWaitAlone whether to wait even when no other task of this call is in flight
   */
  boolean awaitRoom(Runnable entry, boolean mayWaitAlone);

  /** Records a task's end and clears its group. It changes nothing if it runs out of memory. */
  void taskEnded(SubmittedFuture<?> future);
}
