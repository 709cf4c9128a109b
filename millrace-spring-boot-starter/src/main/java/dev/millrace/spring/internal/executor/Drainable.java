package dev.millrace.spring.internal.executor;

/** A pool whose tasks {@link GracefulShutdown} can wait for. */
interface Drainable {
  boolean hasWorkToFinish();

  long getCompletedTaskCount();

  /** Returns false for a pool that must end as it would without the starter. */
  default boolean drains() {
    return true;
  }

  /** Returns Boot's {@code await-termination}: Spring waits when it destroys the bean. */
  default boolean waitsOnShutdown() {
    return false;
  }

  /** Returns Boot's {@code accept-tasks-after-context-close}. */
  default boolean acceptsAfterClose() {
    return false;
  }
}
