package dev.millrace.engine;

import dev.millrace.internal.queue.Channel;
import dev.millrace.internal.queue.Locator;
import dev.millrace.internal.queue.Position;
import dev.millrace.internal.queue.QueueObserver;
import dev.millrace.internal.queue.WorkQueueAccess;
import dev.millrace.internal.queue.Wrapper;
import dev.millrace.queue.WorkQueue;
import dev.millrace.task.Prioritized;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A {@link WorkQueue}, worked through the channel inside it. */
final class ChannelTaskQueue implements TaskQueue {
  /** The place of a future that may have been put into the queue behind our back. */
  static final Object SOMEWHERE = new Object();

  private final WorkQueue<Runnable> view;
  private final Channel channel;
  private final AtomicLong dismissals = new AtomicLong();

  ChannelTaskQueue(WorkQueue<Runnable> view) {
    this.view = view;
    this.channel = WorkQueueAccess.get().channelOf(view);
  }

  /** Makes a queue whose direct use is reported to the observer. */
  static ChannelTaskQueue create(int capacity, boolean byPriority, QueueObserver observer) {
    Channel channel =
        byPriority
            ? Channel.byPriority(capacity, ChannelTaskQueue::priorityOf)
            : Channel.fifo(capacity);
    Preload.beforeFirstUse(WorkQueue.class);
    return new ChannelTaskQueue(
        (WorkQueue<Runnable>) WorkQueueAccess.get().<Runnable>newView(channel, observer));
  }

  private static @Nullable Locator locatorOf(Runnable entry, @Nullable PoolFuture<?> future) {
    return (future == null && entry instanceof Envelope envelope) ? envelope.ticket : future;
  }

  /** Removes the entry that was offered with this ticket. */
  boolean removeEntryOf(Ticket ticket, Runnable entry) {
    Object container = ticket.container;
    return container != null && channel.remove(entry, container, ticket.slot);
  }

  private static int priorityOf(Object entry) {
    Object task = entry;
    if (entry instanceof Envelope envelope) {
      task = envelope.future != null ? envelope.future : envelope.task;
    }
    return task instanceof Prioritized prioritized ? prioritized.priority() : 0;
  }

  @Override
  public BlockingQueue<Runnable> view() {
    return view;
  }

  @Override
  public boolean offer(Runnable entry, @Nullable PoolFuture<?> future) {
    return channel.offer(entry, locatorOf(entry, future));
  }

  /** As {@link #offer}, with so many places more than the capacity. */
  boolean offerBeyondCapacity(Runnable entry, @Nullable PoolFuture<?> future, int extra) {
    return channel.offerBeyondCapacity(entry, locatorOf(entry, future), extra);
  }

  @Override
  public boolean handOff(Runnable entry, @Nullable PoolFuture<?> future) {
    return channel.handOff(entry, locatorOf(entry, future));
  }

  @Override
  public boolean offerWaiting(
      Runnable entry, @Nullable PoolFuture<?> future, long nanos, BooleanSupplier giveUp) {
    return channel.offerWaiting(entry, locatorOf(entry, future), nanos, giveUp);
  }

  @Override
  public int waitingSubmitters() {
    return channel.waitingProducers();
  }

  @Override
  public void dismissSubmitters() {
    dismissals.incrementAndGet();
    channel.dismissProducers();
  }

  @Override
  public long dismissals() {
    return dismissals.get();
  }

  @Override
  public boolean isWaitingForRoom(Thread thread) {
    return channel.isWaitingProducer(thread);
  }

  @Override
  public void declareReady() {
    channel.declareReady();
  }

  @Override
  public void declareArrival(Runnable counted) {
    channel.countReady();
    counted.run();
    channel.admitBlocked();
  }

  @Override
  public @Nullable Runnable takeNow() {
    return (Runnable) channel.takeNow();
  }

  @Override
  public @Nullable Runnable takeWaiting(long nanos) {
    return (Runnable) channel.takeWaiting(nanos);
  }

  @Override
  public boolean tryWithdraw() {
    return channel.tryWithdraw();
  }

  @Override
  public void withdraw() {
    channel.withdraw();
  }

  @Override
  public boolean removeEntryOf(PoolFuture<?> future) {
    Object container = future.container();
    if (container == SOMEWHERE) {
      return takeBack(future.entry());
    }
    return container != null && channel.remove(future.entry(), container, future.slot());
  }

  @Override
  public boolean takeBack(Runnable entry) {
    return channel.removeFirstMatch(stored -> stored == entry) != null;
  }

  @Override
  public @Nullable Runnable removeTask(Runnable task) {
    return (Runnable) channel.removeFirstMatch(entry -> task.equals(Wrapper.unwrap(entry)));
  }

  @Override
  public @Nullable Runnable removeOldest(@Nullable Predicate<Runnable> test) {
    if (!channel.hasBacklog()) {
      return null;
    }
    return (Runnable)
        (test == null
            ? channel.removeFirst()
            : channel.removeFirstMatch(entry -> test.test((Runnable) entry)));
  }

  @Override
  public int purge() {
    int purged = 0;
    for (Iterator<Position> positions = channel.positions(); positions.hasNext(); ) {
      Position position = positions.next();
      if (Wrapper.unwrap(position.element()) instanceof Future<?> future
          && future.isCancelled()
          && channel.remove(position)) {
        purged++;
      }
    }
    return purged;
  }

  @Override
  public void drainTo(List<Runnable> target) {
    for (Object entry = channel.removeFirst(); entry != null; entry = channel.removeFirst()) {
      target.add((Runnable) entry);
    }
  }

  @Override
  public boolean isEmpty() {
    return !channel.hasElement();
  }

  @Override
  public long backlog() {
    return channel.backlog();
  }

  @Override
  public boolean countsIdleWorkers() {
    return true;
  }

  @Override
  public boolean hasDue() {
    return channel.hasElement();
  }

  @Override
  public int capacity() {
    return channel.capacity();
  }

  @Override
  public long oldestWaitNanos(Timings timings) {
    if (!channel.hasBacklog()) {
      return 0;
    }
    long now = System.nanoTime();
    long longest = 0;
    for (Iterator<Position> all = channel.positions(); all.hasNext(); ) {
      Position position = all.next();
      if (position.element() instanceof Envelope envelope && envelope.stamped) {
        longest = Math.max(longest, now - envelope.arrival);
      } else if (channel.isFifo()) {
        // It came at a high rate, when its segment and the last sample were both recent.
        longest =
            Math.min(
                now - position.notBefore(),
                timings.waitOfUnsampled(timings.lastStartedArrival(), now));
      }
      if (channel.isFifo()) {
        break;
      }
    }
    return longest;
  }

  @Override
  public void checkCapacity(int capacity) {
    Channel.checkCapacity(capacity);
  }

  @Override
  public void setCapacity(int capacity) {
    view.setCapacity(capacity);
  }
}
