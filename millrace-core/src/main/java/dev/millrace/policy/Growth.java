package dev.millrace.policy;

/** What a pool tries first when a task arrives: the argument of the builder's {@code growth}. */
public enum Growth {
  /** An idle worker, else a new thread up to the maximum, else the queue. The builder's default. */
  THREADS_FIRST,

  /**
   * A new thread up to the core size, else the queue, else a new thread up to the maximum. This is
   * the order of {@link java.util.concurrent.ThreadPoolExecutor}.
   */
  QUEUE_FIRST
}
