package dev.millrace.agent.support;

import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.TaskFailure;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a pool's first events for the moment between its first task and its being watched. A timer
 * that dies in its first run would otherwise leave no trace. The monitor guards the list.
 */
public final class EarlyEvents implements PoolObserver {
  private static final int MAX_TIMES = 256;
  private static final int MAX_EVENTS = MAX_TIMES + 32;

  private final List<Consumer<PoolObserver>> kept = new ArrayList<>(0);
  private volatile @Nullable PoolObserver target;

  /** Returns who is to hear of an event now. */
  public PoolObserver observer() {
    PoolObserver watching = target;
    return watching != null ? watching : this;
  }

  /** Passes on what was kept, and from now on everything. */
  public void sendTo(PoolObserver observer) {
    List<Consumer<PoolObserver>> early;
    synchronized (this) {
      target = observer;
      early = List.copyOf(kept);
      kept.clear();
    }
    early.forEach(event -> event.accept(observer));
  }

  @Override
  public void taskWaited(long nanos, int weight, Supplier<String> kind) {
    keep(observer -> observer.taskWaited(nanos, weight, kind), MAX_TIMES);
  }

  @Override
  public void taskRan(long nanos, int weight, Supplier<String> kind) {
    keep(observer -> observer.taskRan(nanos, weight, kind), MAX_TIMES);
  }

  @Override
  public void taskFailed(TaskFailure failure) {
    keep(observer -> observer.taskFailed(failure), MAX_EVENTS);
  }

  private void keep(Consumer<PoolObserver> event, int limit) {
    PoolObserver watching;
    synchronized (this) {
      watching = target;
      if (watching == null && kept.size() < limit) {
        kept.add(event);
      }
    }
    if (watching != null) {
      event.accept(watching);
    }
  }
}
