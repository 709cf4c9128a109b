package dev.millrace.engine.schedule;

import dev.millrace.engine.queue.TaskQueue;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.internal.queue.Locator;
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

/** A scheduler's pending timers, as the engine's queue. */
public final class TimerTaskQueue implements TaskQueue {
  /** So that cancelling need not wake blocked submitters, they check for room this often. */
  private static final long SLICE_NANOS = 2_000_000;

  final TimerQueue timers;
  private final TimerGrowth growth;

  public TimerTaskQueue(TimerGrowth growth, int capacity) {
    this.growth = growth;
    this.timers = growth.timers;
    timers.setCapacity(capacity);
  }

  static @Nullable Runnable entryOf(@Nullable Timer timer) {
    return timer == null ? null : ((ScheduledTask<?>) timer).entry();
  }

  /** Returns the pending timers, in no order. */
  List<ScheduledTask<?>> pending() {
    List<ScheduledTask<?>> pending = new ArrayList<>();
    timers.snapshot().forEach(timer -> pending.add((ScheduledTask<?>) timer));
    return pending;
  }

  /** Returns the timers that are due by the given time, first to last. */
  List<ScheduledTask<?>> pendingInOrder(long dueBy) {
    // A periodic task may run and change its deadline meanwhile, so sort copies of the keys.
    record Key(long deadline, long sequence, ScheduledTask<?> timer) {}
    return pending().stream()
        .filter(timer -> timer.deadline() <= dueBy)
        .map(timer -> new Key(timer.deadline(), timer.sequence(), timer))
        .sorted(Comparator.comparingLong(Key::deadline).thenComparingLong(Key::sequence))
        .<ScheduledTask<?>>map(Key::timer)
        .toList();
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
    growth.workerIdle();
    return entryOf(timers.await(nanos, true));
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
    for (ScheduledTask<?> timer : pending()) {
      Runnable entry = timer.entry();
      if (task.equals(QueuedTask.taskOf(entry)) && timers.remove(timer)) {
        return entry;
      }
    }
    return null;
  }

  @Override
  public @Nullable Runnable removeOldest(@Nullable Predicate<Runnable> test) {
    if (test == null) {
      return takeNow();
    }
    for (ScheduledTask<?> timer : pendingInOrder(timers.now())) {
      Runnable entry = timer.entry();
      if (timer.nanosUntilDue() == 0 && test.test(entry) && timers.remove(timer)) {
        return entry;
      }
    }
    return null;
  }

  @Override
  public void removeCancelled(Consumer<Runnable> removed) {
    for (ScheduledTask<?> timer : pending()) {
      if (timer.isAnyCancelled() && timers.remove(timer)) {
        removed.accept(timer.entry());
      }
    }
  }

  @Override
  public void drainTo(List<Runnable> target) {
    for (ScheduledTask<?> timer : pendingInOrder(TimerQueue.NEVER)) {
      Runnable entry = timer.entry();
      if (timers.remove(timer)) {
        target.add(entry);
      }
    }
  }

  @Override
  public boolean isEmpty() {
    return timers.isEmpty();
  }

  @Override
  public boolean hasIdleWorker() {
    return timers.isAttended();
  }

  @Override
  public boolean mayAddWorker() {
    return growth.mayAddWorker();
  }

  @Override
  public boolean hasDue() {
    return timers.earliest() <= timers.now();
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
