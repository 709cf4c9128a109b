package dev.millrace.engine;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A future that a JDK priority queue can order, because it compares as its task does. */
@SuppressWarnings("ComparableType") // It may share the queue with bare tasks.
class ComparableFuture<V extends @Nullable Object> extends SubmittedFuture<V>
    implements Comparable<Object> {
  /** Kept even when cancelled, since the queue may still have to compare it. */
  private @Nullable Comparable<?> key;

  ComparableFuture(Engine engine, Callable<V> task, @Nullable Comparable<?> key) {
    super(engine, task);
    this.key = key;
  }

  ComparableFuture(Engine engine, Runnable task, V result, Comparable<?> key) {
    super(engine, task, result);
    this.key = key;
  }

  @Override
  Count afterRun() {
    key = null; // A worker has taken it, so it is in no queue.
    return super.afterRun();
  }

  @Override
  @SuppressWarnings("unchecked") // A mismatch throws, as it would for the tasks.
  public int compareTo(Object other) {
    Comparable<Object> mine = (Comparable<Object>) key;
    Object theirs = other instanceof ComparableFuture<?> future ? future.key : other;
    return mine == null || theirs == null ? 0 : mine.compareTo(theirs);
  }
}
