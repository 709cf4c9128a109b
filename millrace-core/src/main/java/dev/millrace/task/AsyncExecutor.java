package dev.millrace.task;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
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

  /**
   * Applies a function to the items in parallel, and gives the results in the order of the items.
   *
   * <pre>{@code
   * try (Stream<Quote> quotes = pool.map(orders, partner::quote)) {
   *   quotes.forEach(report::add);
   * }
   * }</pre>
   *
   * <p>The thread that consumes the stream reads the items, a bounded number ahead. So nothing runs
   * before the first result is asked for, the items may be endless, and a slow consumer slows their
   * source. Items and results may be null. Quick items may share a task, except in a lane.
   *
   * <p>The first failure cancels all other items, earlier ones too. The stream gives the results
   * that were next and ready, and then throws. No item is running once it has thrown, ended or been
   * closed. Close a stream that may not be read to its end, as after {@code limit} or {@code
   * findFirst}; otherwise the items in flight finish by themselves.
   *
   * @return a sequential stream. Reading it throws a {@link CompletionException} that names a
   *     failed item and has its failure as the cause; one whose cause is an {@link
   *     InterruptedException} if the reading thread is interrupted, which it stays; a {@link
   *     RejectedExecutionException} if this executor is shut down; and what the source of the items
   *     throws, after the results of all earlier items.
   */
  <T extends @Nullable Object, R extends @Nullable Object> Stream<R> map(
      Iterable<? extends T> items, Function<? super T, ? extends R> function);

  /**
   * As {@link #map(Iterable, Function)}, for a stream of items, such as the lines of a file or the
   * results of another {@code map}. That stream is closed when the returned one throws, ends or is
   * closed.
   */
  <T extends @Nullable Object, R extends @Nullable Object> Stream<R> map(
      Stream<? extends T> items, Function<? super T, ? extends R> function);
}
