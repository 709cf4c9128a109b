package dev.millrace.stats;

/** Keeps one or more {@link PoolObserver}s attached. */
public interface Subscription extends AutoCloseable {
  /** Detaches them. A call to an observer that is already under way may still arrive. */
  @Override
  void close();
}
