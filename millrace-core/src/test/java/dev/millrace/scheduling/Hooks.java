package dev.millrace.scheduling;

import java.util.concurrent.RunnableScheduledFuture;

/** What a subclass of either scheduler overrides. */
interface Hooks {
  default <V> RunnableScheduledFuture<V> decorate(Object task, RunnableScheduledFuture<V> timer) {
    return timer;
  }

  default void before(Runnable task) {}

  default void after(Runnable task, Throwable failure) {}

  default void terminated() {}
}
