package dev.millrace.engine.task;

/** The tasks of one call of {@code invokeAll}, {@code invokeAny} or {@code forEach}. */
public interface TaskGroup {
  /** Returns whether the caller never gets the futures. */
  boolean hidesFutures();

  /**
   * Finds a place for a task that the pool was too full for. Returns false to leave it to the
   * overload policy, or, having cancelled it, because the call is over.
   *
   * @param patient whether to wait even when no task of this call could make room by ending
   */
  boolean feed(Runnable entry, boolean patient);

  /** The first step of a task's end. It comes before any task is cancelled for that outcome. */
  void add(SubmittedFuture<?> future);

  /** The second step, which allocates nothing. */
  void countEnded(SubmittedFuture<?> future);
}
