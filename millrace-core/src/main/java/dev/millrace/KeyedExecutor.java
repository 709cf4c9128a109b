package dev.millrace;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks on a pool's threads with a limit for each key. Keys that have work take turns, a stuck
 * key holds up no other, and a key with no work takes no memory.
 *
 * <pre>{@code
 * KeyedExecutor<Long> customers = pool.keyed("customers");
 * customers.execute(event.customerId(), () -> apply(event));
 * }</pre>
 *
 * <p>The tasks of one key start in order of submission. With a limit of one they never overlap,
 * even after a time-out or a cancellation, and each happens-before the next.
 *
 * <p>Each method throws {@link java.util.concurrent.RejectedExecutionException} if the task is
 * refused, and {@link NullPointerException} for a null key or task.
 *
 * @param <K> the type of the keys, which are compared with {@code equals} and {@code hashCode}
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public interface KeyedExecutor<K> {
  /** Runs a task under the key's limit. */
  void execute(K key, Runnable task);

  /** Runs a task under the key's limit, and returns a future whose result is null. */
  Future<?> submit(K key, Runnable task);

  /** Runs a task under the key's limit, and returns its future. */
  <T extends @Nullable Object> Future<T> submit(K key, Callable<T> task);

  /** As {@link ManagedPool#supply(Callable)}, under the key's limit. */
  <T extends @Nullable Object> CompletableFuture<T> supply(K key, Callable<T> task);
}
