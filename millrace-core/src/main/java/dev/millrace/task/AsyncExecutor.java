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
 * CompletableFuture<String> read(AsyncExecutor executor, Path file) {
 *   return executor.supply(() -> Files.readString(file), Duration.ofSeconds(2));
 * }
 * }</pre>
 *
 * <p>In Millrace's implementations, a null argument throws {@link NullPointerException}.
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public interface AsyncExecutor extends ExecutorService {
  /**
   * Runs a task, and returns a future that the pool always completes, also if the task is dropped
   * or the pool is stopped. Prefer it to {@code CompletableFuture.supplyAsync}, whose future and
   * failure the pool cannot see.
   *
   * @param <T> the type of the result
   * @param task computes the result, and may throw a checked exception
   * @return the task's future. Cancelling or completing it cancels the task.
   * @throws RejectedExecutionException if this executor is full or shut down, and its policy
   *     rejects the task
   */
  <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task);

  /**
   * As {@link #supply(Callable)}, with a time limit. When that passes, the future fails with a
   * {@link TimeoutException}, and the task is interrupted or never starts.
   *
   * @param <T> the type of the result
   * @param task computes the result, and may throw a checked exception
   * @param timeout a positive limit on waiting and running together
   * @return the task's future
   * @throws IllegalArgumentException if the time-out is zero or negative
   * @throws RejectedExecutionException if this executor is full or shut down, and its policy
   *     rejects the task
   */
  <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task, Duration timeout);

  /**
   * Runs an action on every item in parallel, and waits for all. It reads the items as it goes, on
   * the calling thread, keeps at most four tasks per thread in flight, and keeps no results. It
   * waits for room in a full pool.
   *
   * <pre>{@code
   * void printSizes(AsyncExecutor executor, List<File> files)
   *     throws InterruptedException, ExecutionException {
   *   executor.forEach(files, file -> System.out.println(file + ": " + file.length()));
   * }
   * }</pre>
   *
   * <p>A pool reads ahead in the JDK's plain collections, whose items are in memory already, and
   * items of theirs that take under half a millisecond may share a task. Its statistics count
   * tasks. In a lane each item is a task.
   *
   * <p>Before it throws any of these exceptions, it cancels the items in flight and waits until
   * none is running.
   *
   * @param <T> the type of the items
   * @param items any number; iterated once
   * @param action called once for each item, by several threads at a time
   * @throws ExecutionException at the first failure, which is its cause; the message names the item
   * @throws InterruptedException if the caller is interrupted
   * @throws RejectedExecutionException if this executor is shut down
   */
  <T extends @Nullable Object> void forEach(Iterable<? extends T> items, Consumer<? super T> action)
      throws InterruptedException, ExecutionException;

  /**
   * Applies a function to the items in parallel, and gives the results in the order of the items.
   *
   * <pre>{@code
   * void printInUpperCase(AsyncExecutor executor, List<String> lines) {
   *   try (Stream<String> results = executor.map(lines, String::toUpperCase)) {
   *     results.forEach(System.out::println);
   *   }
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
   * @param <T> the type of the items
   * @param <R> the type of the results
   * @param items any number; iterated once
   * @param function called for each item, by several threads at a time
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
   *
   * @param <T> the type of the items
   * @param <R> the type of the results
   * @param items any number; read through the stream's iterator
   * @param function called for each item, by several threads at a time
   * @return a sequential stream of the results, in the order of the items
   */
  <T extends @Nullable Object, R extends @Nullable Object> Stream<R> map(
      Stream<? extends T> items, Function<? super T, ? extends R> function);
}
