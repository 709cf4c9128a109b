package dev.millrace.engine;

import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A scheduler's pending timers, with the three policies that say when one leaves unrun. */
final class TimerTaskQueue implements TaskQueue {
  /** So that cancelling need not look for blocked submitters, they look for room this often. */
  private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  final TimerQueue timers;
  final TimerGrowth growth;

  volatile boolean removeOnCancel;
  volatile boolean delayedOutliveShutdown;
  volatile boolean periodicOutliveShutdown;

  /** The periodic timers by their decorators, in case a user puts one of those into the queue. */
  final WeakTaskMap<Reference<TimedTask<?>>> decorated = new WeakTaskMap<>();

  private final Engine engine;
  private final TimerQueueView view;

  TimerTaskQueue(Engine engine, int capacity, @Nullable LongSupplier clock) {
    this.engine = engine;

    this.removeOnCancel = engine.safeChoices;
    this.delayedOutliveShutdown = !engine.safeChoices;
    this.growth = new TimerGrowth(engine, this);
    this.timers = new TimerQueue(clock, growth::timersUnattended);
    timers.setCapacity(capacity);
    this.view = new TimerQueueView(engine, this);
  }

  static @Nullable Runnable entryOf(@Nullable Timer timer) {
    return timer == null ? null : ((TimedTask<?>) timer).entry();
  }

  /** Returns the pending timers, in no order. */
  List<TimedTask<?>> pending() {
    List<TimedTask<?>> pending = new ArrayList<>();
    timers.snapshot().forEach(timer -> pending.add((TimedTask<?>) timer));
    return pending;
  }

  /** Returns the pending timers, first to last. */
  List<TimedTask<?>> pendingInOrder() {
    // A periodic task may run and change its deadline meanwhile, so sort copies of the keys.
    record Key(long deadline, long sequence, TimedTask<?> timer) {}
    return pending().stream()
        .map(timer -> new Key(timer.deadline(), timer.sequence(), timer))
        .sorted(Comparator.comparingLong(Key::deadline).thenComparingLong(Key::sequence))
        .<TimedTask<?>>map(Key::timer)
        .toList();
  }

  /** Removes the timers that the policies do not keep after shutdown. */
  void sweep() {
    long now = timers.now();
    List<TimedTask<?>> unwanted = pending();
    unwanted.removeIf(
        timer ->
            !isCancelled(timer)
                && (timer.isPeriodic()
                    ? periodicOutliveShutdown
                    : delayedOutliveShutdown || timer.deadline() <= now));
    cancelAtShutdown(unwanted);
  }

  void cancelAtShutdown(List<TimedTask<?>> unwanted) {
    List<Runnable> live = new ArrayList<>();
    for (TimedTask<?> timer : unwanted) {
      Runnable entry = timer.entry();
      if (timers.remove(timer)) {
        engine.figures.count(Count.CANCELLED);
        if (!isCancelled(timer)) {
          live.add(entry);
        }
      }
    }
    Sweep.over(engine, live, engine.departures::cancel);
    logCancelled(live.size());
  }

  /**
   * Ends a periodic task that was running at shutdown. Its next run is what counts as cancelled.
   */
  void cancelBetweenRuns(TimedTask<?> timer) {
    engine.figures.count(Count.CANCELLED);
    engine.departures.cancel(timer.entry());
    logCancelled(1);
  }

  private void logCancelled(long live) {
    if (live > 0 && engine.safeChoices) {
      engine.log.warn(
          PoolLog.Topic.SHUTDOWN, "cancelled " + live + " timers that were pending at shutdown.");
    }
  }

  /** A decorator need not pass its cancellation on to our timer. */
  static boolean isCancelled(TimedTask<?> timer) {
    return timer.isCancelled()
        || (Envelope.taskOf(timer.entry()) instanceof Future<?> outer && outer.isCancelled());
  }

  @Override
  public BlockingQueue<Runnable> view() {
    return view;
  }

  @Override
  public boolean offer(Runnable entry, @Nullable PoolFuture<?> future) {
    return future instanceof TimedTask<?> timer && timers.add(timer);
  }

  @Override
  public boolean offerWaiting(
      Runnable entry, @Nullable PoolFuture<?> future, long nanos, BooleanSupplier giveUp) {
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
  public void workerEnded() {
    if (engine.state.workers() == 0) {
      growth.workerIdle();
    } else if (!timers.isAttended()) {
      growth.timersUnattended();
    }
  }

  @Override
  public boolean removeEntryOf(PoolFuture<?> future) {
    return future instanceof TimedTask<?> timer && timers.remove(timer);
  }

  @Override
  public boolean takeBack(Runnable entry) {
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    return future != null
        && removeEntryOf(future)
        && (!(future instanceof PeriodicTask periodic) || periodic.mayBeRefused());
  }

  @Override
  public @Nullable Runnable removeTask(Runnable task) {
    if (task instanceof TimedTask<?> timer && timer.engine == engine) {
      Runnable entry = timer.entry();
      return Envelope.taskOf(entry) == task && timers.remove(timer) ? entry : null;
    }
    for (TimedTask<?> timer : pending()) {
      Runnable entry = timer.entry();
      if (task.equals(Envelope.taskOf(entry)) && timers.remove(timer)) {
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
    for (TimedTask<?> timer : pendingInOrder()) {
      Runnable entry = timer.entry();
      if (timer.nanosUntilDue() == 0 && test.test(entry) && timers.remove(timer)) {
        return entry;
      }
    }
    return null;
  }

  @Override
  public int purge() {
    int purged = 0;
    for (TimedTask<?> timer : pending()) {
      purged += isCancelled(timer) && timers.remove(timer) ? 1 : 0;
    }
    return purged;
  }

  @Override
  public void drainTo(List<Runnable> target) {
    for (TimedTask<?> timer : pendingInOrder()) {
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
  public boolean isAttended() {
    return timers.isAttended();
  }

  @Override
  public boolean bringsWorkers() {
    return growth.mayGrow() && !engine.crew.needsRetry(); // Not while starts fail.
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
  public void checkCapacity(int capacity) {
    Timers.checkCapacity(capacity);
  }

  @Override
  public void setCapacity(int capacity) {
    timers.setCapacity(capacity);
  }

  @Override
  public void sizesChanged() {
    if (!timers.isAttended()) {
      growth.timersUnattended();
    }
  }

  @Override
  public long oldestWaitNanos(Timings timings) {
    long first = timers.earliest();
    return first == TimerQueue.NEVER ? 0 : timers.now() - first;
  }
}
