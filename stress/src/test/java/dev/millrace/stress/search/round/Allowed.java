package dev.millrace.stress.search.round;

/** What a scenario has given the pool a reason to do. Anything else is a broken promise. */
public enum Allowed {
  /** Refuse a task with an exception. */
  REFUSAL,
  /** Drop a task, and cancel its future. */
  DROP,
  /** Fail a future, whose task then does not run. */
  QUEUE_TIMEOUT,
  /** Fail a future, and interrupt its task. */
  RUN_TIMEOUT,
  /** Cancel any future, as a scheduler does at shutdown. */
  CANCELLATION,
  /** Interrupt any task, as {@code shutdownNow} does. */
  INTERRUPT,
  /** Items of {@code forEach} share tasks, so each stands for at most one task of any outcome. */
  SHARED_TASKS
}
