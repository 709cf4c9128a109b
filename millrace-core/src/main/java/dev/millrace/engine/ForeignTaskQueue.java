package dev.millrace.engine;

import dev.millrace.internal.queue.Patience;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Any {@link BlockingQueue} of the user's. It holds the very tasks, and workers use only its {@code
 * take} and timed {@code poll}, which are the methods that special-purpose queues override.
 */
final class ForeignTaskQueue implements TaskQueue {
  /** We cannot wake a submitter inside this queue, so it comes out this often to look round. */
  private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private final BlockingQueue<Runnable> queue;

  ForeignTaskQueue(BlockingQueue<Runnable> queue) {
    this.queue = queue;
  }

  @Override
  public BlockingQueue<Runnable> view() {
    return queue;
  }

  @Override
  public boolean offer(Runnable entry, @Nullable PoolFuture<?> future) {
    return queue.offer(entry);
  }

  @Override
  public boolean offerWaiting(
      Runnable entry, @Nullable PoolFuture<?> future, long nanos, BooleanSupplier giveUp) {
    try {
      return queue.offer(entry, Math.min(nanos, SLICE_NANOS), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  @Override
  public @Nullable Runnable takeWaiting(long nanos) {
    try {
      return nanos == Patience.FOREVER ? queue.take() : queue.poll(nanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return null;
    }
  }

  @Override
  public boolean takeBack(Runnable entry) {
    return queue.remove(entry);
  }

  @Override
  public @Nullable Runnable removeTask(Runnable task) {
    return queue.remove(task) ? task : null;
  }

  @Override
  public @Nullable Runnable removeOldest() {
    return queue.poll();
  }

  @Override
  public int purge() {
    int purged = 0;
    for (Object task : queue.toArray()) {
      if (task instanceof Future<?> future && future.isCancelled() && queue.remove(task)) {
        purged++;
      }
    }
    return purged;
  }

  @Override
  public void drainTo(List<Runnable> target) {
    queue.drainTo(target);
    // A DelayQueue keeps back what is not yet due.
    for (Object task : queue.toArray()) {
      if (queue.remove(task)) {
        target.add((Runnable) task);
      }
    }
  }

  @Override
  public boolean isEmpty() {
    return queue.isEmpty();
  }

  @Override
  public boolean hasDue() {
    Runnable first = queue.peek();
    return first instanceof Delayed delayed
        ? delayed.getDelay(TimeUnit.NANOSECONDS) <= 0
        : first != null;
  }

  @Override
  public int capacity() {
    return (int) Math.min((long) queue.size() + queue.remainingCapacity(), Integer.MAX_VALUE);
  }

  @Override
  public void setCapacity(int capacity) {
    throw new UnsupportedOperationException(
        "queueCapacity cannot be set to "
            + capacity
            + ": the queue is a "
            + queue.getClass().getName()
            + ". Give the pool a WorkQueue.");
  }
}
