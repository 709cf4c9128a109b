package dev.millrace;

import dev.millrace.stats.LaneStats;
import dev.millrace.task.AsyncExecutor;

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
public interface Lane extends AsyncExecutor, AutoCloseable {
  /** Returns the lane's name. */
  String name();

  /** Returns a snapshot of the lane's tasks, and the count of each outcome. */
  LaneStats stats();

  /**
   * Shuts the lane down and waits for its tasks. An interrupt calls {@link #shutdownNow}, and stays
   * set. Called by one of the lane's own tasks, it does not wait.
   */
  @Override
  void close();
}
