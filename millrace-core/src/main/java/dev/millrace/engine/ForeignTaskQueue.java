package dev.millrace.engine;

import dev.millrace.engine.QueueMarks.Mark;
import dev.millrace.internal.support.Deadline;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Any {@link BlockingQueue} of the user's. It holds the very tasks, and workers use only its {@code
 * take} and timed {@code poll}, which are the methods that special-purpose queues override.
 */
final class ForeignTaskQueue implements TaskQueue {
  /** We cannot wake a submitter inside this queue, so it comes out this often to look round. */
  private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private final Engine engine;
  private final BlockingQueue<Runnable> queue;
  private final QueueMarks marks;

  ForeignTaskQueue(Engine engine, BlockingQueue<Runnable> queue) {
    this.engine = engine;
    this.queue = queue;
    this.marks = new QueueMarks(queue);
  }

  @Override
  public BlockingQueue<Runnable> view() {
    return queue;
  }

  @Override
  public boolean offer(Runnable entry, @Nullable PoolFuture<?> future) {
    Mark mark = markIfDrawn();
    boolean added = false;
    try {
      engine.bareContexts.beforeOffer(entry);
      added = queue.offer(Envelope.taskOf(entry));
      return added;
    } finally {
      settle(entry, mark, added);
    }
  }

  /** The mark goes first, since a worker may take the task before the offer has returned. */
  private @Nullable Mark markIfDrawn() {
    int weight = Timings.ON ? engine.timings.arrivals.draw() : 0;
    return weight == 0 ? null : marks.add(weight, engine.state.workers());
  }

  private void settle(Runnable entry, @Nullable Mark mark, boolean added) {
    if (!added) {
      engine.bareContexts.takeBack(entry);
    }
    if (mark != null) {
      marks.offered(mark, added);
    }
    if (mark != null && added) {
      engine.timings.arrivals.took(mark.arrival());
    }
  }

  /** Notes a task that has left without running. */
  private void left(Object task) {
    marks.leave();
    engine.bareContexts.claim(task);
  }

  private boolean remove(Object task) {
    boolean removed = queue.remove(task);
    if (removed) {
      left(task);
    }
    return removed;
  }

  @Override
  public boolean offerWaiting(
      Runnable entry, @Nullable PoolFuture<?> future, long nanos, BooleanSupplier giveUp) {
    Mark mark = markIfDrawn();
    boolean added = false;
    try {
      engine.bareContexts.beforeOffer(entry);
      added =
          queue.offer(Envelope.taskOf(entry), Math.min(nanos, SLICE_NANOS), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      settle(entry, mark, added);
    }
    return added;
  }

  @Override
  public @Nullable Runnable takeWaiting(long nanos) {
    marks.dropIfGone();
    try {
      return nanos == Deadline.FOREVER ? queue.take() : queue.poll(nanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return null;
    }
  }

  @Override
  public void taken() {
    Mark mark = marks.leave();
    if (mark != null) {
      engine.timings.waited(System.nanoTime() - mark.arrival(), mark.weight());
    }
  }

  @Override
  public void bypassedSince(long nanoTime) {
    if (Timings.ON) {
      engine.timings.waited(System.nanoTime() - nanoTime, 1);
    }
  }

  @Override
  public boolean takeBack(Runnable entry) {
    boolean removed = queue.remove(Envelope.taskOf(entry));
    if (removed) {
      marks.leave();
      engine.bareContexts.takeBack(entry);
    }
    return removed;
  }

  @Override
  public @Nullable Runnable removeTask(Runnable task) {
    return remove(task) ? task : null;
  }

  @Override
  public @Nullable Runnable removeOldest(@Nullable Predicate<Runnable> test) {
    if (test != null) {
      // The head first: some queues copy themselves to make an iterator.
      Runnable head = queue.peek();
      if (head != null && test.test(head) && remove(head)) {
        return head;
      }
      for (Runnable task : queue) {
        if (test.test(task) && remove(task)) {
          return task;
        }
      }
      return null;
    }
    Runnable oldest = queue.poll();
    if (oldest != null) {
      left(oldest);
    }
    return oldest;
  }

  @Override
  public int purge() {
    int purged = 0;
    for (Object task : queue.toArray()) {
      if (task instanceof Future<?> future && future.isCancelled() && remove(task)) {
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
    target.forEach(engine.bareContexts::claim);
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
    // The two are read apart, so in an unbounded queue they can add up to a little less.
    long sum = (long) queue.size() + queue.remainingCapacity();
    return sum > Integer.MAX_VALUE - (1 << 20) ? Integer.MAX_VALUE : (int) sum;
  }

  @Override
  public long oldestWaitNanos(Timings timings) {
    return hasDue() ? marks.oldestWaitNanos(timings) : 0;
  }

  @Override
  public void setCapacity(int capacity) {
    checkCapacity(capacity);
  }

  @Override
  public void checkCapacity(int capacity) {
    throw new UnsupportedOperationException(
        "queueCapacity cannot be set to "
            + capacity
            + ": the queue is a "
            + queue.getClass().getName()
            + ". Give the pool a WorkQueue.");
  }
}
