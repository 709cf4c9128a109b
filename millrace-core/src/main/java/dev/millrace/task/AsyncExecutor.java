package dev.millrace.task;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The ways to run tasks that every Millrace pool, scheduler and lane adds to the JDK's. Code that
 * only runs tasks can depend on this type, and its tests can mock or implement it.
 *
 * <pre>{@code
 * record Quotes(AsyncExecutor executor, Partner partner) {
 *   CompletableFuture<Quote> quote(Order order) {
 *     return executor.supply(() -> partner.quote(order), Duration.ofSeconds(2));
 *   }
 * }
 * }</pre>
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public interface AsyncExecutor extends ExecutorService {
  /**
   * Runs a task, and returns a future that the pool always completes: also if the task is dropped
   * or the pool is stopped. Cancelling or completing that future cancels the task.
   *
   * @throws RejectedExecutionException if the task is refused
   */
  <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task);

  /**
   * As {@link #supply(Callable)}, with a time limit. When that passes, the future fails with a
   * {@link TimeoutException}, and the task is interrupted or never starts.
   *
   * @param timeout a positive limit on waiting and running together
   * @throws RejectedExecutionException if the task is refused
   */
  <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task, Duration timeout);

  /**
   * Runs an action on every item and waits for all. It reads the items as it goes, on the calling
   * thread, keeps at most four per thread in flight, and keeps no results.
   *
   * <p>A pool reads ahead in the JDK's plain collections, whose items are in memory already, and
   * items of theirs that take under half a millisecond may share a task. Its figures count tasks.
   * In a lane each item is a task.
   *
   * @throws ExecutionException at the first failure. It names the item, and is thrown once the
   *     items in flight have been cancelled and none is running.
   * @throws InterruptedException if interrupted, having done the same
   * @throws RejectedExecutionException if this executor is shut down, having done the same
   */
  <T extends @Nullable Object> void forEach(Iterable<? extends T> items, Consumer<? super T> action)
      throws InterruptedException, ExecutionException;
}
