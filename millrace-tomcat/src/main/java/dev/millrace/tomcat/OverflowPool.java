package dev.millrace.tomcat;

import dev.millrace.MillraceExecutor;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A few threads that take the socket events for which the main pool has no room.
 *
 * <p>A new request cannot be told from an event of one in progress until Tomcat has processed it.
 * So this pool accepts both, and the {@link OverloadValve} answers the new ones with 503. The
 * connectors' {@code maxConnections} bounds its queue.
 */
final class OverflowPool implements Executor {
  /** A 503 takes microseconds, but an event of a request in progress can hold a thread. */
  private static final int THREADS = 8;

  private static final ThreadLocal<OverflowPool> CURRENT = new ThreadLocal<>();

  final MillraceExecutor pool;
  private final BooleanSupplier valveIsRunning;

  OverflowPool(
      String executorName,
      String threadPrefix,
      int threadPriority,
      BooleanSupplier valveIsRunning) {
    this.valveIsRunning = valveIsRunning;
    pool =
        MillraceExecutor.builder(executorName + "-overflow")
            .threads(0, THREADS)
            .queueCapacity(Integer.MAX_VALUE)
            .daemon(true)
            .build();
    WorkerThreads.install(pool, threadPrefix + "overflow-", threadPriority);
  }

  /** Returns the overflow pool that the calling thread belongs to, if any. */
  static @Nullable OverflowPool current() {
    return CURRENT.get();
  }

  /** Returns whether half of the threads would be left if the calling one blocked. */
  boolean canSpareCurrentThread() {
    return pool.getActiveCount() <= pool.getMaximumPoolSize() / 2;
  }

  @Override
  public void execute(Runnable event) {
    if (!valveIsRunning.getAsBoolean()) {
      throw new RejectedExecutionException(
          "Pool \"" + pool.name() + "\" refused a task: its OverloadValve has stopped.");
    }
    pool.execute(
        () -> {
          CURRENT.set(this);
          event.run();
        });
  }
}
