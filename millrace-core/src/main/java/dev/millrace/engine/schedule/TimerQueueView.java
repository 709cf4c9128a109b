package dev.millrace.engine.schedule;

import static dev.millrace.internal.queue.QueueViews.throwIfInterrupted;

import dev.millrace.engine.queue.TaskRemoval;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.internal.queue.QueueObserver;
import dev.millrace.internal.queue.QueueViews;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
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
 * A scheduler's live {@code getQueue()}. Like a {@link java.util.concurrent.DelayQueue}, it shows
 * all pending tasks, but {@code poll}, {@code take} and {@code drainTo} return only due tasks.
 */
public final class TimerQueueView extends AbstractQueue<Runnable>
    implements BlockingQueue<Runnable> {
  private final Timers scheduler;
  private final TimerTaskQueue queue;
  private final TaskRemoval removal;
  private final QueueObserver observer;

  public TimerQueueView(Timers scheduler, TaskRemoval removal, QueueObserver observer) {
    this.scheduler = scheduler;
    this.queue = scheduler.queue;
    this.removal = removal;
    this.observer = observer;
  }

  @Override
  public boolean offer(Runnable task) {
    long delay = ((RunnableScheduledFuture<?>) task).getDelay(TimeUnit.NANOSECONDS);
    ScheduledTask<?> timer = scheduler.timerOf(task);
    if (timer == null || timer.container() != null) {
      timer = new WrappableTask<>(scheduler, () -> true, queue.timers.now(), delay);
      timer.setEntry(new QueuedTask(task, null));
    }
    timer.setHeldByUser(false);
    boolean added = queue.timers.add(timer);
    if (added) {
      HandlerCall.taskArrived(queue.identity(), task);
    }
    observer.added();
    return added;
  }

  @Override
  public boolean offer(Runnable task, long timeout, TimeUnit unit) throws InterruptedException {
    long start = System.nanoTime();
    while (!offer(task)) {
      long left = unit.toNanos(timeout) - (System.nanoTime() - start);
      if (left <= 0) {
        return false;
      }
      queue.offerWaiting(task, left, () -> false);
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
    return releaseToUser(queue.timers.poll());
  }

  @Override
  public @Nullable Runnable poll(long timeout, TimeUnit unit) throws InterruptedException {
    throwIfInterrupted();
    Timer timer = queue.timers.await(Math.max(unit.toNanos(timeout), 0), false);
    if (timer == null) {
      throwIfInterrupted();
    }
    return releaseToUser(timer);
  }

  @Override
  public Runnable take() throws InterruptedException {
    return Objects.requireNonNull(poll(TimerQueue.NEVER, TimeUnit.NANOSECONDS));
  }

  @Override
  public @Nullable Runnable peek() {
    return queue.timers.peek() instanceof ScheduledTask<?> first ? first.visibleTask() : null;
  }

  @Override
  public int size() {
    return queue.timers.size();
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
    return QueueViews.drain(this, target, Math.min(maxElements, size()), this::moveFirst);
  }

  /** Moves the first timer if it is due. Termination is held off, since the target may throw. */
  private boolean moveFirst(Consumer<Runnable> target) {
    scheduler.guard.hold();
    try {
      ScheduledTask<?> timer = (ScheduledTask<?>) queue.timers.poll();
      if (timer == null) {
        return false;
      }
      Runnable entry = timer.entry();
      timer.setHeldByUser(true); // The target may hand it to a thread that runs it at once.
      try {
        target.accept(QueuedTask.taskOf(entry));
      } catch (Throwable refusal) {
        timer.setHeldByUser(false);
        scheduler.requeue(timer);
        throw refusal;
      }
      observer.taken(entry);
      return true;
    } finally {
      scheduler.guard.release();
    }
  }

  @Override
  public boolean remove(@Nullable Object task) {
    if (!(task instanceof Runnable runnable) || !removal.remove(runnable)) {
      return false;
    }
    ScheduledTask<?> timer = scheduler.timerOf(runnable);
    if (timer != null) {
      timer.setHeldByUser(true);
    }
    return true;
  }

  @Override
  public boolean contains(@Nullable Object task) {
    return task != null && !queue.pending(timer -> task.equals(timer.visibleTask())).isEmpty();
  }

  @Override
  public void clear() {
    discard(queue.pending(any -> true));
  }

  @Override
  public boolean removeIf(Predicate<? super Runnable> filter) {
    Objects.requireNonNull(filter, "filter");
    return discard(queue.inOrder(timer -> filter.test(timer.visibleTask())));
  }

  @Override
  public boolean removeAll(Collection<?> unwanted) {
    return removeIf(unwanted::contains);
  }

  @Override
  public boolean retainAll(Collection<?> wanted) {
    return removeIf(Predicate.not(wanted::contains));
  }

  private boolean discard(List<ScheduledTask<?>> timers) {
    HeapGuard.check(); // A timer that has left the queue hangs unless it is cancelled too.
    List<Runnable> removed = new ArrayList<>(timers.size());
    queue.removeAll(timers, removed::add);
    for (Runnable entry : removed) {
      if (QueuedTask.futureOf(entry) instanceof ScheduledTask<?> timer) {
        timer.setHeldByUser(true);
      }
    }
    observer.discarded(removed);
    return !removed.isEmpty();
  }

  /** Returns an iterator over a snapshot, in deadline order. */
  @Override
  public Iterator<Runnable> iterator() {
    return QueueViews.iterator(
        queue.inOrder(any -> true).iterator(),
        ScheduledTask::visibleTask,
        timer -> discard(List.of(timer)));
  }

  @Override
  public Spliterator<Runnable> spliterator() {
    return Spliterators.spliterator(this, Spliterator.NONNULL | Spliterator.CONCURRENT);
  }

  /** Marks a removed timer as held by the user and returns its task, or null for no timer. */
  private @Nullable Runnable releaseToUser(@Nullable Timer removed) {
    if (!(removed instanceof ScheduledTask<?> timer)) {
      return null;
    }
    Runnable entry = timer.entry();
    timer.setHeldByUser(true);
    observer.taken(entry);
    return QueuedTask.taskOf(entry);
  }
}
