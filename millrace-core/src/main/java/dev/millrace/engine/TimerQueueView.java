package dev.millrace.engine;

import static dev.millrace.internal.queue.Views.throwIfInterrupted;

import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.internal.queue.Views;
import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.util.AbstractQueue;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler's live {@code getQueue()}. As in a {@link java.util.concurrent.DelayQueue}, it shows
 * every pending task, but {@code poll}, {@code take} and {@code drainTo} give only those that are
 * due.
 */
final class TimerQueueView extends AbstractQueue<Runnable> implements BlockingQueue<Runnable> {
  private final Engine engine;
  private final TimerTaskQueue queue;
  private final DirectUse observer;

  TimerQueueView(Engine engine, TimerTaskQueue queue) {
    this.engine = engine;
    this.queue = queue;
    this.observer = new DirectUse(engine);
  }

  @Override
  public boolean offer(Runnable task) {
    long delay = ((RunnableScheduledFuture<?>) task).getDelay(TimeUnit.NANOSECONDS);
    TimedTask<?> timer = timerOf(task);
    if (timer == null || timer.container() != null) {
      timer = new WrappableTask<>(engine, () -> true, queue.timers.now(), delay);
      timer.travelsAs(task);
    } else if (timer instanceof PeriodicTask periodic) {
      periodic.returnedByUser();
    }
    boolean added = queue.offer(task, timer);
    if (added) {
      HandlerCall.taskArrived(this, task);
    }
    observer.added();
    return added;
  }

  /** Returns the timer of this scheduler that a task is, or is the decorator of. */
  private @Nullable TimedTask<?> timerOf(Runnable task) {
    Reference<TimedTask<?>> inside = queue.decorated.get(task);
    Runnable bare = inside == null ? task : inside.get();
    return bare instanceof TimedTask<?> ours && ours.engine == engine ? ours : null;
  }

  @Override
  public boolean offer(Runnable task, long timeout, TimeUnit unit) throws InterruptedException {
    long start = System.nanoTime();
    while (!offer(task)) {
      long left = unit.toNanos(timeout) - (System.nanoTime() - start);
      if (left <= 0) {
        return false;
      }
      queue.offerWaiting(task, null, left, () -> false);
      throwIfInterrupted();
    }
    return true;
  }

  @Override
  public void put(Runnable task) throws InterruptedException {
    offer(task, TimerQueue.NEVER, TimeUnit.NANOSECONDS);
  }

  @Override
  public @Nullable Runnable poll() {
    return removed(queue.timers.poll());
  }

  @Override
  public @Nullable Runnable poll(long timeout, TimeUnit unit) throws InterruptedException {
    throwIfInterrupted();
    Timer timer = queue.timers.await(Math.max(unit.toNanos(timeout), 0), false);
    if (timer == null) {
      throwIfInterrupted();
    }
    return removed(timer);
  }

  @Override
  public Runnable take() throws InterruptedException {
    return Objects.requireNonNull(poll(TimerQueue.NEVER, TimeUnit.NANOSECONDS));
  }

  @Override
  public @Nullable Runnable peek() {
    return visible(queue.timers.peek());
  }

  @Override
  public int size() {
    return queue.timers.size();
  }

  @Override
  public boolean isEmpty() {
    return queue.isEmpty();
  }

  @Override
  public int remainingCapacity() {
    int capacity = queue.capacity();
    return capacity == Integer.MAX_VALUE ? capacity : Math.max(capacity - size(), 0);
  }

  @Override
  public int drainTo(Collection<? super Runnable> target) {
    return drainTo(target, Integer.MAX_VALUE);
  }

  @Override
  public int drainTo(Collection<? super Runnable> target, int maxElements) {
    return Views.drain(this, target, Math.min(maxElements, size()), this::moveFirst);
  }

  /** Moves the first timer if it is due. The pool cannot terminate while that may come back. */
  private boolean moveFirst(Consumer<Runnable> target) {
    engine.lifecycle.hold();
    try {
      TimedTask<?> timer = (TimedTask<?>) queue.timers.poll();
      if (timer == null) {
        return false;
      }
      Runnable entry = timer.entry();
      takenByUser(timer); // The target may hand it to a thread that runs it at once.
      try {
        target.accept(Envelope.taskOf(entry));
      } catch (Throwable refusal) {
        putBack(timer);
        throw refusal;
      }
      observer.taken(entry);
      return true;
    } finally {
      engine.lifecycle.release();
    }
  }

  private void putBack(TimedTask<?> timer) {
    if (timer instanceof PeriodicTask periodic) {
      periodic.returnedByUser();
    }
    queue.timers.addAgain(timer);
    // Paired with the change of state in shutdownNow(): it finds the timer, or we see the state.
    VarHandle.fullFence();
    if (engine.state.state() >= RunState.STOP) {
      queue.cancelAtShutdown(List.of(timer));
    } else if (engine.state.workers() == 0) {
      engine.crew.addCoreWorker(); // The last one found the queue empty.
    }
  }

  private static void takenByUser(@Nullable Timer timer) {
    if (timer instanceof PeriodicTask periodic) {
      periodic.takenByUser();
    }
  }

  @Override
  public boolean remove(@Nullable Object task) {
    if (task instanceof Runnable runnable && engine.departures.remove(runnable)) {
      takenByUser(timerOf(runnable));
      return true;
    }
    return false;
  }

  @Override
  public boolean contains(@Nullable Object task) {
    return task != null && queue.pending().stream().anyMatch(timer -> task.equals(visible(timer)));
  }

  @Override
  public void clear() {
    discard(queue.pending());
  }

  @Override
  public boolean removeIf(Predicate<? super Runnable> filter) {
    Objects.requireNonNull(filter, "filter");
    return discard(
        queue.pendingInOrder().stream()
            .filter(timer -> filter.test(Envelope.taskOf(timer.entry())))
            .toList());
  }

  @Override
  public boolean removeAll(Collection<?> unwanted) {
    return removeIf(unwanted::contains);
  }

  @Override
  public boolean retainAll(Collection<?> wanted) {
    return removeIf(Predicate.not(wanted::contains));
  }

  private boolean discard(List<TimedTask<?>> timers) {
    List<Runnable> removed = new ArrayList<>();
    for (TimedTask<?> timer : timers) {
      Runnable entry = timer.entry();
      if (queue.timers.remove(timer)) {
        takenByUser(timer);
        removed.add(entry);
      }
    }
    observer.discarded(removed);
    return !removed.isEmpty();
  }

  /** Returns an iterator over a snapshot, in deadline order. */
  @Override
  public Iterator<Runnable> iterator() {
    return Views.iterator(
        queue.pendingInOrder().iterator(),
        timer -> Envelope.taskOf(timer.entry()),
        timer -> discard(List.of(timer)));
  }

  @Override
  public Spliterator<Runnable> spliterator() {
    return Spliterators.spliterator(this, Spliterator.NONNULL | Spliterator.CONCURRENT);
  }

  private @Nullable Runnable removed(@Nullable Timer timer) {
    Runnable entry = TimerTaskQueue.entryOf(timer);
    if (entry != null) {
      takenByUser(timer);
      observer.taken(entry);
    }
    return entry == null ? null : Envelope.taskOf(entry);
  }

  private static @Nullable Runnable visible(@Nullable Timer timer) {
    Runnable entry = TimerTaskQueue.entryOf(timer);
    return entry == null ? null : Envelope.taskOf(entry);
  }
}
