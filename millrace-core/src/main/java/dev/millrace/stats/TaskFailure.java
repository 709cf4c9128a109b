package dev.millrace.stats;

/**
 * A task that did not end normally.
 *
 * @param pool the pool's name
 * @param task the {@code Runnable} or {@code Callable} as it was submitted; for {@code forEach} and
 *     {@code repeat}, an object whose {@code toString} names the item or the job; for a task that a
 *     framework has named, a {@code Named}
 * @param cause what the task threw, or a {@link java.util.concurrent.TimeoutException}
 * @param kind how it failed
 */
public record TaskFailure(String pool, Object task, Throwable cause, Kind kind) {
  /** The ways in which a task fails. */
  public enum Kind {
    /** It threw, or something that had to come before it did, such as {@code beforeExecute}. */
    THREW,

    /** It waited past its deadline and was not run. */
    QUEUE_TIMEOUT,

    /** It ran past its deadline and was interrupted. */
    RUN_TIMEOUT,

    /** A periodic task failed and will not run again. */
    PERIODIC_STOPPED
  }
}
