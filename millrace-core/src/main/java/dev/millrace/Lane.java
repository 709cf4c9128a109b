package dev.millrace;

import dev.millrace.stats.LaneStats;
import dev.millrace.task.AsyncExecutor;

/**
 * A named share of a pool, with its own queue and {@linkplain LaneOptions limits}: a bulkhead. Its
 * tasks run on the pool's threads, and one that waits in the lane holds no thread.
 *
 * <pre>{@code
 * try (MillraceExecutor pool = MillraceExecutor.builder("orders").build()) {
 *   Lane partner = pool.lane("partner", lane -> lane.maxConcurrency(10).maxRate(500));
 *   CompletableFuture<String> quote = partner.supply(() -> "a quote from the partner");
 *   System.out.println(quote.join());
 * }
 * }</pre>
 *
 * <p>A lane's tasks start in order of submission. When it is full, the pool's {@linkplain
 * ExecutorBuilder#whenFull overload policy} applies. It is thread-safe.
 *
 * <p>Shutting a lane down affects only its own tasks, and leaves the pool running. It is final: the
 * pool returns the same lane for that name afterwards. Shutting the pool down shuts down all its
 * lanes.
 */
public interface Lane extends AsyncExecutor, AutoCloseable {
  /** {@return the name that was given to {@link MillraceExecutor#lane(String)}} */
  String name();

  /** {@return a snapshot of the lane's tasks, and the count of each outcome} */
  LaneStats stats();

  /**
   * Shuts the lane down and waits for its tasks. An interrupt calls {@link #shutdownNow}, and stays
   * set. Called by one of the lane's own tasks, it does not wait.
   */
  @Override
  void close();
}
