package dev.millrace;

import dev.millrace.stats.LaneStats;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * A named share of a pool, with its own queue and {@linkplain LaneOptions limits}: a bulkhead. Its
 * tasks run on the pool's threads, and one that waits in the lane holds no thread.
 *
 * <pre>{@code
 * MillraceExecutor pool = MillraceExecutor.builder("orders")
 *     .lane("partner", lane -> lane.maxConcurrency(10).maxRate(500))
 *     .build();
 * CompletableFuture<Quote> quote = pool.lane("partner").supply(() -> partner.quote(order));
 * }</pre>
 *
 * <p>Shutting a lane down affects only its own tasks, and leaves the pool running. Shutting the
 * pool down shuts down all its lanes.
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public interface Lane extends ExecutorService, AutoCloseable {
  /** Returns the lane's name. */
  String name();

  /**
   * As {@link ManagedPool#supply(Callable)}, in this lane.
   *
   * @throws java.util.concurrent.RejectedExecutionException if the task is refused
   */
  <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task);

  /**
   * As {@link ManagedPool#supply(Callable, Duration)}, in this lane.
   *
   * @param timeout a positive limit on waiting and running together
   * @throws java.util.concurrent.RejectedExecutionException if the task is refused
   */
  <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task, Duration timeout);

  /** Returns a snapshot of the lane's tasks, and the count of each outcome. */
  LaneStats stats();

  /**
   * Shuts the lane down and waits for its tasks. An interrupt calls {@link #shutdownNow}, and stays
   * set. Called by one of the lane's own tasks, it does not wait.
   */
  @Override
  void close();
}
