package dev.millrace.engine.queue;

import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.internal.queue.Locator;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * An executor's queue of plain tasks and its lanes, as one queue. Until a lane is made, every
 * method only forwards.
 *
 * <p>Offering and taking concern the plain tasks alone: a lane's task enters through its lane, and
 * leaves for a thread only with a permit. Sizes and removals cover both. Only a lane's runnable
 * tasks count in the backlog, since no thread could help the others.
 */
public final class PoolQueue implements TaskQueue {
  private final PlainQueue plain;

  // Written once, by attach(), in this order.
  private volatile @Nullable LaneRegistry registry;
  private volatile @Nullable Lanes lanes;

  public PoolQueue(PlainQueue plain) {
    this.plain = plain;
  }

  public void attach(LaneRegistry made) {
    plain.attach(new LaneAnnex(made));
    registry = made;
    lanes = made.lanes;
  }

  public PlainQueue plain() {
    return plain;
  }

  @Override
  public @Nullable Lanes lanes() {
    return lanes;
  }

  public @Nullable LaneRegistry registry() {
    return registry;
  }

  // Sizes

  @Override
  public int size() {
    Lanes all = lanes;
    return all == null || plain.countsIdleWorkers() ? plain.size() : plain.size() + all.queued();
  }

  @Override
  public int capacity() {
    return plain.capacity();
  }

  @Override
  public void setCapacity(int capacity) {
    plain.setCapacity(capacity);
  }

  /** The lanes are read last, since a task may move from the plain queue into one. */
  @Override
  public boolean isEmpty() {
    if (!plain.isEmpty()) {
      return false;
    }
    Lanes all = lanes;
    return all == null || all.isEmpty();
  }

  @Override
  public boolean hasDue() {
    return runnableInLanes() > 0 || plain.hasDue();
  }

  @Override
  public long backlog() {
    return plain.backlog() + runnableInLanes();
  }

  private int runnableInLanes() {
    Lanes all = lanes;
    return all == null ? 0 : all.runnable();
  }

  @Override
  public long plainBacklog() {
    return plain.backlog();
  }

  @Override
  public boolean hasPlainTask() {
    return !plain.isEmpty();
  }

  @Override
  public boolean countsIdleWorkers() {
    return plain.countsIdleWorkers();
  }

  @Override
  public int waitingSubmitters() {
    return plain.waitingSubmitters();
  }

  @Override
  public long oldestWaitNanos() {
    LaneRegistry all = registry;
    return Math.max(plain.oldestWaitNanos(), all == null ? 0 : all.contents.oldestWaitNanos());
  }

  @Override
  public void forEachPlain(Consumer<Runnable> action) {
    plain.forEachPlain(action);
  }

  // Submitters

  @Override
  public boolean offer(Runnable entry) {
    return plain.offer(entry);
  }

  @Override
  public boolean handOff(Runnable entry) {
    return plain.handOff(entry);
  }

  @Override
  public boolean offerBeyondCapacity(Runnable entry, int extra) {
    return plain.offerBeyondCapacity(entry, extra);
  }

  @Override
  public boolean offerWaiting(Runnable entry, long nanos, BooleanSupplier giveUp) {
    return plain.offerWaiting(entry, nanos, giveUp);
  }

  @Override
  public void wakeSubmitters() {
    plain.wakeSubmitters();
    LaneRegistry all = registry;
    if (all != null) {
      all.wakeSubmitters();
    }
  }

  @Override
  public long wakeCount() {
    return plain.wakeCount();
  }

  @Override
  public boolean isWaitingForRoom(Thread thread) {
    return plain.isWaitingForRoom(thread);
  }

  @Override
  public Object identity() {
    return plain.identity();
  }

  // Workers

  @Override
  public void beforeWait(@Nullable Locator place, long maxNanos) {
    if (place != null && place.container() instanceof LaneTask task) {
      task.letWorkersLead(maxNanos);
    } else {
      plain.beforeWait(place, maxNanos);
    }
  }

  @Override
  public void markIdle() {
    plain.markIdle();
  }

  @Override
  public void markNewWorkerIdle(Runnable marked) {
    plain.markNewWorkerIdle(marked);
  }

  @Override
  public boolean tryUnmarkIdle() {
    return plain.tryUnmarkIdle();
  }

  @Override
  public void unmarkIdle() {
    plain.unmarkIdle();
  }

  @Override
  public @Nullable Runnable takeNow() {
    return plain.takeNow();
  }

  @Override
  public @Nullable Runnable takeWaiting(long nanos) {
    return plain.takeWaiting(nanos);
  }

  @Override
  public void taken(Runnable entry) {
    plain.taken(entry);
  }

  @Override
  public void bypassedSince(Runnable entry, long nanoTime) {
    plain.bypassedSince(entry, nanoTime);
  }

  @Override
  public void settingsChanged() {
    LaneRegistry all = registry;
    if (all != null) {
      all.settingsChanged();
    }
  }

  // Removal

  @Override
  public boolean takeBack(Runnable entry) {
    LaneTask task = LaneTask.of(entry);
    Lanes all = lanes;
    if (task != null && all != null) {
      return all.remove(task);
    }
    // It may have moved to the lane of its kind, and have been wrapped for that.
    return plain.takeBack(entry)
        || removeFromLanes(moved -> moved == entry || moved.task == entry) != null;
  }

  @Override
  public boolean remove(Runnable entry, Locator place) {
    Object container = place.container();
    if (container instanceof LaneTask task) {
      Lanes all = lanes;
      return all != null && task.isIn(all) && all.remove(task);
    }
    return plain.remove(entry, place);
  }

  @Override
  public @Nullable Runnable removeTask(Runnable task) {
    Runnable entry = plain.removeTask(task);
    return entry != null ? entry : removeFromLanes(queued -> task.equals(queued.task));
  }

  @Override
  public @Nullable Runnable removeOldest(@Nullable Predicate<Runnable> test) {
    return plain.removeOldest(test);
  }

  @Override
  public void removeCancelled(Consumer<Runnable> removed) {
    plain.removeCancelled(removed);
    LaneRegistry all = registry;
    if (all != null) {
      for (LaneTask task : all.contents.snapshot(Integer.MAX_VALUE)) {
        if (task.entry.task instanceof Future<?> future
            && future.isCancelled()
            && all.lanes.remove(task)) {
          removed.accept(task.entry);
        }
      }
    }
  }

  private @Nullable Runnable removeFromLanes(Predicate<QueuedTask> test) {
    LaneRegistry all = registry;
    if (all != null) {
      for (LaneTask task : all.contents.snapshot(Integer.MAX_VALUE)) {
        if (test.test(task.entry) && all.lanes.remove(task)) {
          return task.entry;
        }
      }
    }
    return null;
  }

  @Override
  public void drainTo(List<Runnable> target) {
    plain.drainTo(target);
    LaneRegistry all = registry;
    if (all != null) {
      all.contents.drainTo(target);
    }
  }
}
