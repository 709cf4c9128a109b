package dev.millrace.engine.queue;

import dev.millrace.engine.kind.Kinds;
import dev.millrace.engine.queue.WaitTimer.Mark;
import dev.millrace.engine.report.Timings;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.internal.queue.Channel;
import dev.millrace.internal.wait.QueueAccess;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Adapts a user's {@link BlockingQueue}. The queue holds unwrapped tasks, or a tracing agent's
 * wrappers.
 */
public final class ForeignTaskQueue implements PlainQueue, WaitTimer.Source {
  /** We cannot wake a submitter blocked in this queue, so it polls the pool's state this often. */
  private static final long RECHECK_NANOS = 20_000_000;

  private final BlockingQueue<Runnable> queue;
  private final RunState state;
  private final WrapperTracker wrappers;
  private final Timings timings;
  private final Kinds kinds;
  private final WaitTimer waits;
  private final QueueAccess<Runnable> access;
  private volatile Channel.@Nullable Annex lanes;

  public ForeignTaskQueue(
      BlockingQueue<Runnable> queue,
      RunState state,
      WrapperTracker wrappers,
      Timings timings,
      Kinds kinds) {
    this.queue = queue;
    this.state = state;
    this.wrappers = wrappers;
    this.timings = timings;
    this.kinds = kinds;
    this.waits = new WaitTimer(this, timings);
    this.access = QueueAccess.of(queue, waits.leftCount);
  }

  @Override
  public int size() {
    return queue.size();
  }

  @Override
  public int workers() {
    return state.workers();
  }

  @Override
  public void attach(Channel.Annex annex) {
    lanes = annex;
  }

  /** Returns whether the lanes' tasks take up the room that the queue itself has left. */
  private boolean isFilledByLanes() {
    Channel.Annex annex = lanes;
    int inLanes = annex == null ? 0 : annex.size();
    return inLanes > 0 && inLanes >= queue.remainingCapacity() && !queue.isEmpty();
  }

  @Override
  public boolean offer(Runnable entry) {
    if (isFilledByLanes()) {
      return false;
    }
    Mark mark = waits.beforeOffer();
    boolean added = false;
    try {
      added = access.offer(wrappers.expose(entry));
      return added;
    } finally {
      waits.afterOffer(mark, added);
    }
  }

  @Override
  public boolean offerWaiting(Runnable entry, long nanos, BooleanSupplier giveUp) {
    if (isFilledByLanes()) {
      LockSupport.parkNanos(this, Math.min(nanos, RECHECK_NANOS));
      return false;
    }
    Mark mark = waits.beforeOffer();
    boolean added = false;
    try {
      added =
          queue.offer(wrappers.expose(entry), Math.min(nanos, RECHECK_NANOS), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      waits.afterOffer(mark, added);
    }
    return added;
  }

  private boolean remove(Object task) {
    boolean removed = queue.remove(task);
    if (removed) {
      waits.removed();
    }
    return removed;
  }

  @Override
  public @Nullable Runnable takeNow() {
    Runnable entry = access.poll();
    if (entry != null) {
      taken(entry);
    }
    return entry;
  }

  @Override
  public @Nullable Runnable takeWaiting(long nanos) {
    waits.dropIfGone();
    try {
      return access.take(nanos);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return null;
    }
  }

  @Override
  public void taken(Runnable entry) {
    Mark mark = waits.removed();
    if (mark != null) {
      waited(entry, mark.arrival, mark.weight);
    }
  }

  @Override
  public void bypassedSince(Runnable entry, long nanoTime) {
    if (Timings.ON) {
      waited(entry, nanoTime, 1);
    }
  }

  private void waited(Runnable entry, long since, int weight) {
    timings.waited(kinds.ofEntry(entry, true), System.nanoTime() - since, weight);
  }

  @Override
  public void forEachPlain(Consumer<Runnable> action) {
    for (Object task : queue.toArray()) {
      action.accept((Runnable) task);
    }
  }

  @Override
  public boolean takeBack(Runnable entry) {
    return remove(wrappers.expose(entry));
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
      waits.removed();
    }
    return oldest;
  }

  @Override
  public void removeCancelled(Consumer<Runnable> removed) {
    for (Object task : queue.toArray()) {
      if (QueuedTask.taskOf(wrappers.resolve((Runnable) task)) instanceof Future<?> future
          && future.isCancelled()
          && remove(task)) {
        removed.accept((Runnable) task);
      }
    }
  }

  @Override
  public void drainTo(List<Runnable> target) {
    queue.drainTo(target);
    // A DelayQueue does not drain what is not yet due.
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
    // The two reads are not atomic, so for an unbounded queue the sum can be under MAX_VALUE.
    long sum = (long) queue.size() + queue.remainingCapacity();
    return sum > Integer.MAX_VALUE - (1 << 20) ? Integer.MAX_VALUE : (int) sum;
  }

  @Override
  public long oldestWaitNanos() {
    return Timings.ON && hasDue() ? waits.oldestWaitNanos() : 0;
  }

  @Override
  public void setCapacity(int capacity) {
    throw new UnsupportedOperationException("The queue is the user's");
  }
}
