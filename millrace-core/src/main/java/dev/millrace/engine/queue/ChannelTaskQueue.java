package dev.millrace.engine.queue;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.report.Timings;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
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
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A {@link WorkQueue}, used through the channel inside it. */
public final class ChannelTaskQueue implements PlainQueue {
  private static final int PREFETCH_DISTANCE = 16;

  private final BlockingQueue<Runnable> view;
  private final Channel channel;
  private final Timings timings;
  private final AtomicLong wakeCount = new AtomicLong();

  private final LaneWork laneWork = new LaneWork();

  /** Tells a waiting worker whether a task of this pool's lanes is runnable. */
  private static final class LaneWork implements BooleanSupplier {
    volatile Channel.@Nullable Annex lanes;

    @Override
    public boolean getAsBoolean() {
      Channel.Annex annex = lanes;
      return annex != null && annex.runnable() > 0;
    }
  }

  public ChannelTaskQueue(BlockingQueue<Runnable> workQueue, Timings timings) {
    this.view = workQueue;
    this.channel = WorkQueueAccess.get().channelOf(workQueue);
    this.timings = timings;
  }

  /** Makes the queue of a builder's pool, and reports direct use to the observer. */
  public static BlockingQueue<Runnable> newWorkQueue(PoolConfig config, QueueObserver observer) {
    Preload.beforeFirstUse(WorkQueue.class);
    Channel channel =
        config.byPriority
            ? Channel.byPriority(config.queueCapacity, ChannelTaskQueue::priorityOf)
            : Channel.fifo(config.queueCapacity);
    return WorkQueueAccess.get().newView(channel, observer);
  }

  private static int priorityOf(Object entry) {
    Object task = entry;
    if (entry instanceof QueuedTask queued) {
      task = queued.future != null ? queued.future : queued.task;
    }
    return task instanceof Prioritized prioritized ? prioritized.priority() : 0;
  }

  @Override
  public Object identity() {
    return view;
  }

  @Override
  public int size() {
    return view.size();
  }

  @Override
  public boolean offer(Runnable entry) {
    return channel.offer(entry, QueuedTask.locatorOf(entry));
  }

  @Override
  public boolean offerBeyondCapacity(Runnable entry, int extra) {
    return channel.offerBeyondCapacity(entry, QueuedTask.locatorOf(entry), extra);
  }

  @Override
  public boolean handOff(Runnable entry) {
    return channel.handOff(entry, QueuedTask.locatorOf(entry));
  }

  @Override
  public boolean offerWaiting(Runnable entry, long nanos, BooleanSupplier giveUp) {
    return channel.offerWaiting(entry, QueuedTask.locatorOf(entry), nanos, giveUp);
  }

  @Override
  public int waitingSubmitters() {
    return channel.waitingProducers();
  }

  @Override
  public void wakeSubmitters() {
    wakeCount.incrementAndGet();
    channel.abortWaitingProducers();
  }

  @Override
  public long wakeCount() {
    return wakeCount.get();
  }

  @Override
  public boolean isWaitingForRoom(Thread thread) {
    return channel.isWaitingProducer(thread);
  }

  @Override
  public void beforeWait(@Nullable Locator place, long maxNanos) {
    channel.letConsumersLead(maxNanos);
  }

  @Override
  public void markIdle() {
    channel.declareReady();
  }

  @Override
  public void markNewWorkerIdle(Runnable marked) {
    channel.countReady();
    marked.run();
    channel.admitBlocked();
  }

  @Override
  public @Nullable Runnable takeNow() {
    Runnable entry = (Runnable) channel.takeNow();
    PoolFuture<?> future = entry == null ? null : QueuedTask.futureOf(entry);
    if (future != null && future.slot() % PREFETCH_DISTANCE == 1) {
      prefetchBehind(future);
    }
    return entry;
  }

  /**
   * A future is in its submitter's cache, and a worker's first atomic write to it waits for the
   * line. Plain writes to several futures wait together, which halves the cost of a tiny task.
   */
  private static void prefetchBehind(Locator place) {
    for (int i = 1; i <= PREFETCH_DISTANCE; i++) {
      Object behind = Channel.peekBehind(place, i);
      if ((behind instanceof QueuedTask queued ? queued.future : behind)
          instanceof PoolFuture<?> future) {
        future.prefetch();
      }
    }
  }

  @Override
  public @Nullable Runnable takeWaiting(long nanos) {
    return (Runnable) channel.takeWaiting(nanos, laneWork);
  }

  @Override
  public void attach(Channel.Annex lanes) {
    channel.attach(lanes);
    laneWork.lanes = lanes;
  }

  @Override
  public boolean tryWakeWorker() {
    channel.wakeOne();
    return true;
  }

  @Override
  public void roomFreed() {
    channel.admitBlocked();
  }

  @Override
  public void forEachPlain(Consumer<Runnable> action) {
    positions().forEachRemaining(position -> action.accept((Runnable) position.element()));
  }

  @Override
  public long firstArrival() {
    Iterator<Position> all = channel.positions();
    return all.hasNext() ? arrivalOf(all.next()) : System.nanoTime();
  }

  /** For an untimed task in a FIFO queue, returns an earlier time that keeps the tasks' order. */
  public static long arrivalOf(Position position) {
    return position.element() instanceof QueuedTask queued && queued.arrival != QueuedTask.UNTIMED
        ? queued.arrival
        : position.notBefore() + position.slot();
  }

  public Iterator<Position> positions() {
    return channel.positions();
  }

  /** Removes the entry that a traversal found, if it is still there. */
  public boolean remove(Position position) {
    return channel.remove(position);
  }

  @Override
  public boolean tryUnmarkIdle() {
    return channel.tryWithdraw();
  }

  @Override
  public void unmarkIdle() {
    channel.withdraw();
  }

  @Override
  public boolean remove(Runnable entry, Locator place) {
    Object container = place.container();
    if (container == place) {
      // SubmittedFuture.mayBeQueuedAs() has marked the position as unknown, so search.
      return takeBack(QueuedTask.taskOf(entry));
    }
    return container != null && channel.remove(entry, container, place.slot());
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
  public void removeCancelled(Consumer<Runnable> removed) {
    for (Iterator<Position> positions = channel.positions(); positions.hasNext(); ) {
      Position position = positions.next();
      if (Wrapper.unwrap(position.element()) instanceof Future<?> future
          && future.isCancelled()
          && channel.remove(position)) {
        removed.accept((Runnable) position.element());
      }
    }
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
  public long oldestWaitNanos() {
    if (!Timings.ON || !channel.hasBacklog()) {
      return 0;
    }
    long now = System.nanoTime();
    long longest = 0;
    for (Iterator<Position> all = channel.positions(); all.hasNext(); ) {
      Position position = all.next();
      if (position.element() instanceof QueuedTask queued && queued.arrival != QueuedTask.UNTIMED) {
        longest = Math.max(longest, now - queued.arrival);
      } else if (!channel.isFifo()) {
        longest = Math.max(longest, now - position.notBefore());
      } else {
        // The head was not sampled, so tasks were arriving fast. It therefore arrived soon after
        // both the creation of its segment and the arrival of the last sampled task.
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
  public void setCapacity(int capacity) {
    channel.setCapacity(capacity);
  }
}
