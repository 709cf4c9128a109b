package dev.millrace.tomcat;

import dev.millrace.MillraceExecutor;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A few threads that take the socket events for which the main pool has no room.
 *
 * <p>Nobody can tell a new request from an event of one in progress until Tomcat has processed it.
 * So the lane refuses neither, and the {@link OverloadValve} turns away the new ones. The
 * connectors' {@code maxConnections} bounds its queue.
 */
final class OverflowLane implements Executor {
  /** A 503 takes microseconds, but an event of a request in progress can hold a thread. */
  private static final int THREADS = 8;

  private static final ThreadLocal<OverflowLane> CURRENT = new ThreadLocal<>();

  final MillraceExecutor pool;
  private volatile @Nullable OverloadValve valve;

  OverflowLane(String executorName, String threadPrefix, int threadPriority) {
    pool =
        MillraceExecutor.builder(executorName + "-overflow")
            .threads(0, THREADS)
            .queueCapacity(Integer.MAX_VALUE)
            .daemon(true)
            .build();
    WorkerThreads.install(pool, threadPrefix + "overflow-", threadPriority);
  }

  /** Returns the lane that the calling thread belongs to, if any. */
  static @Nullable OverflowLane current() {
    return CURRENT.get();
  }

  /** Returns whether half of the threads would be left if the calling one blocked. */
  boolean canSpareCurrentThread() {
    return pool.getActiveCount() <= pool.getMaximumPoolSize() / 2;
  }

  void serve(OverloadValve answering) {
    valve = answering;
  }

  @Override
  public void execute(Runnable event) {
    OverloadValve answering = valve;
    if (answering == null || !answering.getState().isAvailable()) {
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
