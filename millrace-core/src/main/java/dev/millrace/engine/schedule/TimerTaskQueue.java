package dev.millrace.engine.schedule;

import dev.millrace.engine.queue.TaskQueue;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.internal.queue.Locator;
import dev.millrace.internal.timer.BriefWait;
import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Adapts a scheduler's {@link TimerQueue} to {@link TaskQueue}. */
public final class TimerTaskQueue implements TaskQueue {
  /** Blocked submitters poll for room this often, so that cancelling need not wake them. */
  private static final long SLICE_NANOS = 2_000_000;

  final TimerQueue timers;
  private final TimerGrowth growth;
  private final BriefWait briefWait;

  public TimerTaskQueue(TimerGrowth growth, int capacity) {
    this.growth = growth;
    this.timers = growth.timers;
    this.briefWait = new BriefWait(timers);
    timers.setCapacity(capacity);
  }

  private static @Nullable Runnable entryOf(@Nullable Timer timer) {
    return timer == null ? null : ((ScheduledTask<?>) timer).entry();
  }

  /** Returns the pending timers that pass a test, in no order. */
  List<ScheduledTask<?>> pending(Predicate<ScheduledTask<?>> test) {
    List<ScheduledTask<?>> pending = new ArrayList<>();
    for (Timer stored : timers.snapshot()) {
      if (stored instanceof ScheduledTask<?> timer && test.test(timer)) {
        pending.add(timer);
      }
    }
    return pending;
  }

  /** As {@link #pending}, in deadline order. */
  List<ScheduledTask<?>> inOrder(Predicate<ScheduledTask<?>> test) {
    // A periodic task may run and change its deadline meanwhile, so sort copies of the keys.
    record Key(long deadline, long sequence, ScheduledTask<?> timer) {}
    return pending(test).stream()
        .map(timer -> new Key(timer.deadline(), timer.sequence(), timer))
        .sorted(Comparator.comparingLong(Key::deadline).thenComparingLong(Key::sequence))
        .<ScheduledTask<?>>map(Key::timer)
        .toList();
  }

  /** Removes the given timers that are still pending, and passes their entries to a consumer. */
  void removeAll(List<ScheduledTask<?>> unwanted, Consumer<Runnable> removed) {
    for (ScheduledTask<?> timer : unwanted) {
      Runnable entry = timer.entry();
      if (timers.remove(timer)) {
        removed.accept(entry);
      }
    }
  }

  /** Removes the first candidate that is still pending and passes the test; returns its entry. */
  private @Nullable Runnable removeFirst(
      List<ScheduledTask<?>> candidates, Predicate<Runnable> test) {
    for (ScheduledTask<?> timer : candidates) {
      Runnable entry = timer.entry();
      if (test.test(entry) && timers.remove(timer)) {
        return entry;
      }
    }
    return null;
  }

  @Override
  public int size() {
    return timers.size();
  }

  @Override
  public boolean offer(Runnable entry) {
    return QueuedTask.futureOf(entry) instanceof ScheduledTask<?> timer && timers.add(timer);
  }

  @Override
  public boolean offerWaiting(Runnable entry, long nanos, BooleanSupplier giveUp) {
    LockSupport.parkNanos(this, Math.min(nanos, SLICE_NANOS));
    return false;
  }

  @Override
  public @Nullable Runnable takeNow() {
    return entryOf(timers.poll());
  }

  @Override
  public @Nullable Runnable takeWaiting(long nanos) {
    growth.workerWaits();
    return entryOf(timers.await(nanos, true, briefWait));
  }

  @Override
  public void workersChanged() {
    growth.workersChanged();
  }

  @Override
  public boolean remove(Runnable entry, Locator place) {
    return place instanceof ScheduledTask<?> timer
        && timer.scheduler.queue == this
        && timers.remove(timer);
  }

  @Override
  public boolean takeBack(Runnable entry) {
    PoolFuture<?> future = QueuedTask.futureOf(entry);
    return future != null
        && remove(entry, future)
        && (!(future instanceof PeriodicTask periodic) || periodic.mayBeRefused());
  }

  @Override
  public @Nullable Runnable removeTask(Runnable task) {
    if (task instanceof ScheduledTask<?> timer && timer.scheduler.queue == this) {
      Runnable entry = timer.entry();
      return QueuedTask.taskOf(entry) == task && timers.remove(timer) ? entry : null;
    }
    return removeFirst(pending(any -> true), entry -> task.equals(QueuedTask.taskOf(entry)));
  }

  @Override
  public @Nullable Runnable removeOldest(@Nullable Predicate<Runnable> test) {
    if (test == null) {
      return takeNow();
    }
    long now = timers.now();
    return removeFirst(inOrder(timer -> timer.deadline() <= now && !timer.isPeriodic()), test);
  }

  @Override
  public void removeCancelled(Consumer<Runnable> removed) {
    removeAll(pending(ScheduledTask::isAnyCancelled), removed);
  }

  @Override
  public void forEachPlain(Consumer<Runnable> action) {
    pending(any -> true).forEach(timer -> action.accept(timer.entry()));
  }

  @Override
  public void drainTo(List<Runnable> target) {
    removeAll(inOrder(any -> true), target::add);
  }

  @Override
  public boolean isEmpty() {
    return timers.isEmpty();
  }

  @Override
  public boolean hasIdleWorker() {
    return timers.hasWaitingConsumer();
  }

  @Override
  public long idleWorkers() {
    return timers.waitingConsumers();
  }

  @Override
  public boolean mayAddWorker() {
    return growth.mayAddWorker();
  }

  @Override
  public boolean hasDue() {
    return timers.hasDue();
  }

  @Override
  public int capacity() {
    return timers.capacity();
  }

  @Override
  public void setCapacity(int capacity) {
    timers.setCapacity(capacity);
  }

  @Override
  public long oldestWaitNanos() {
    long first = timers.earliest();
    return first == TimerQueue.NEVER ? 0 : timers.now() - first;
  }
}
