package dev.millrace.spring.internal.executor;

import java.util.concurrent.Delayed;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A scheduled task whose every run goes through a decorator. */
final class DecoratedTimer<V extends @Nullable Object> extends DecoratedFuture<V>
    implements RunnableScheduledFuture<V> {
  private final RunnableScheduledFuture<V> timer;

  DecoratedTimer(RunnableScheduledFuture<V> timer, Runnable decorated) {
    super(timer, decorated);
    this.timer = timer;
  }

  @Override
  public long getDelay(TimeUnit unit) {
    return timer.getDelay(unit);
  }

  @Override
  public boolean isPeriodic() {
    return timer.isPeriodic();
  }

  @Override
  public int compareTo(Delayed other) {
    return timer.compareTo(other instanceof DecoratedTimer<?> decorated ? decorated.timer : other);
  }
}
