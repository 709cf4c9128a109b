package dev.millrace;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks on a pool's threads with a limit for each key, by default one task at a time. Keys
 * that have work take turns, a stuck key holds up no other, and a key with no work takes no memory.
 *
 * <pre>{@code
 * try (MillraceExecutor pool = MillraceExecutor.builder("events").build()) {
 *   KeyedExecutor<String> customers = pool.keyed("customers");
 *   customers.execute("alice", () -> System.out.println("first for Alice"));
 *   customers.execute("alice", () -> System.out.println("second for Alice"));
 *   customers.execute("bob", () -> System.out.println("at any time for Bob"));
 * }
 * }</pre>
 *
 * <p>The tasks of one key start in order of submission. With a limit of one they never overlap,
 * even after a time-out or a cancellation, and each happens-before the next.
 *
 * <p>The tasks wait in the {@link Lane} of the same name, which has their statistics and further
 * limits. It is thread-safe, and a null key or task throws {@link NullPointerException}.
 *
 * @param <K> the type of the keys, which are compared with {@code equals} and {@code hashCode}
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public interface KeyedExecutor<K> {
  /**
   * Runs a task under its key's limit.
   *
   * @param key groups the task with others, as a customer's id would
   * @param task the work; if it throws, that is reported, and the key's later tasks still run
   * @throws java.util.concurrent.RejectedExecutionException if the lane or pool is full or shut
   *     down, and the pool's policy rejects the task
   */
  void execute(K key, Runnable task);

  /**
   * As {@link #execute}, with a future.
   *
   * @param key groups the task with others
   * @param task the work
   * @return a future whose result is null
   * @throws java.util.concurrent.RejectedExecutionException as {@link #execute} does
   */
  Future<?> submit(K key, Runnable task);

  /**
   * As {@link #execute}, for a task with a result.
   *
   * @param <T> the type of the result
   * @param key groups the task with others
   * @param task computes the result
   * @return its future
   * @throws java.util.concurrent.RejectedExecutionException as {@link #execute} does
   */
  <T extends @Nullable Object> Future<T> submit(K key, Callable<T> task);

  /**
   * As {@link ManagedPool#supply(Callable)}, under the key's limit.
   *
   * @param <T> the type of the result
   * @param key groups the task with others
   * @param task computes the result
   * @return a future that the pool always completes
   * @throws java.util.concurrent.RejectedExecutionException as {@link #execute} does
   */
  <T extends @Nullable Object> CompletableFuture<T> supply(K key, Callable<T> task);
}
