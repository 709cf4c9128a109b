package dev.millrace.engine.future;

import dev.millrace.engine.future.Batch.Goal;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Text;
import java.util.Iterator;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call of {@code forEach}. However it ends, no action is running by then or starts later. */
final class ForEach<T extends @Nullable Object> {
  /** This many items are in flight for each thread, so that none waits for the caller. */
  private static final int ITEMS_PER_THREAD = 4;

  private static final int MAX_IN_FLIGHT = 4096;

  private final Batches batches;
  private final Consumer<? super T> action;
  private final Thread caller = Thread.currentThread();

  // An item counts itself and then reads the flag. The caller sets the flag and then counts.
  private final AtomicInteger running = new AtomicInteger();
  private volatile boolean stopped;

  ForEach(Batches batches, Consumer<? super T> action) {
    this.batches = batches;
    this.action = action;
  }

  void run(Iterator<? extends T> items) throws InterruptedException, ExecutionException {
    try (Batch<Boolean> batch =
        new Batch<>(batches, Goal.UNTIL_FAILURE, new Deadline(Deadline.FOREVER))) {
      while (true) {
        SubmittedFuture<Boolean> ended = batch.poll();
        if (ended == null && batch.wantsMore() && batch.openCount() < window() && items.hasNext()) {
          batch.submit(new ItemFuture(batches.owner, new Item(items.next())));
          continue;
        }
        ended = ended == null ? batch.take() : ended;
        if (ended == null) {
          return;
        }
        if (ended.outcome() != Outcome.SUCCEEDED) {
          throw ((ItemFuture) ended).failure();
        }
      }
    } finally {
      awaitRunningItems();
    }
  }

  private long window() {
    return Math.min((long) ITEMS_PER_THREAD * Math.max(batches.state.workers(), 1), MAX_IN_FLIGHT);
  }

  /** A cancelled future is done at once, although its action may ignore the interrupt. */
  private void awaitRunningItems() {
    stopped = true;
    boolean interrupted = false;
    while (running.get() > 0) {
      LockSupport.park(this);
      interrupted |= Thread.interrupted();
    }
    if (interrupted) {
      caller.interrupt();
    }
  }

  private final class Item implements Runnable {
    private final T item;

    Item(T item) {
      this.item = item;
    }

    @Override
    public void run() {
      running.incrementAndGet();
      try {
        if (!stopped) {
          action.accept(item);
        }
      } finally {
        if (running.decrementAndGet() == 0 && stopped) {
          LockSupport.unpark(caller);
        }
      }
    }

    @Override
    public String toString() {
      return "forEach item " + item;
    }
  }

  /** It keeps its task after the end, to name the item. */
  private static final class ItemFuture extends SubmittedFuture<Boolean> {
    private final Runnable item;

    ItemFuture(TaskOwner owner, Runnable item) {
      super(owner, item, true);
      this.item = item;
    }

    ExecutionException failure() {
      markRead();
      Throwable cause =
          isCancelled()
              ? new CancellationException("The task was dropped or cancelled")
              : failureNow();
      return new ExecutionException(Text.oneLine(item) + " failed: " + Text.oneLine(cause), cause);
    }
  }
}
