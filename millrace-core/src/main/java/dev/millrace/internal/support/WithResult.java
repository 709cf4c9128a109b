package dev.millrace.internal.support;

import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * The two arguments of {@code submit(task, result)} as one callable.
 *
 * @param <V> the type of the result
 * @param task what is run, and what a report shows
 * @param result what a successful run gives
 */
public record WithResult<V extends @Nullable Object>(Runnable task, V result)
    implements Callable<V> {
  /** Refuses a null task. */
  public WithResult {
    Objects.requireNonNull(task, "task");
  }

  @Override
  public V call() {
    task.run();
    return result;
  }
}
