package dev.millrace.engine.future;

import dev.millrace.engine.future.Batch.Goal;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Text;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call of {@code forEach}. Once the call returns or throws, no action is running or starts. */
final class ForEach<T extends @Nullable Object> {
  /** This many items are in flight per thread, so that no worker has to wait for the caller. */
  private static final int ITEMS_PER_THREAD = 4;

  private static final int MAX_IN_FLIGHT = 4096;

  private final Batches batches;
  private final Consumer<? super T> action;
  private final Thread caller = Thread.currentThread();

  /** The items in flight, oldest first. Only the caller uses it. */
  private final Map<SubmittedFuture<?>, Item> inFlight = new LinkedHashMap<>();

  // An item raises the count and then reads the flag. The caller sets the flag and then reads the
  // count. So either the item does not start, or the caller waits for it.
  private final AtomicInteger running = new AtomicInteger();
  private volatile boolean stopped;

  ForEach(Batches batches, Consumer<? super T> action) {
    this.batches = batches;
    this.action = action;
  }

  void run(Iterator<? extends T> items) throws InterruptedException, ExecutionException {
    Batch<Boolean> batch = new Batch<>(batches, Goal.UNTIL_FAILURE, new Deadline(Deadline.FOREVER));
    try {
      while (true) {
        if (batch.wantsMore() && inFlight.size() < window() && items.hasNext()) {
          Item item = new Item(items.next());
          SubmittedFuture<Boolean> future = batches.submissions.newFuture(item, true);
          inFlight.put(future, item);
          batch.submit(future);
          continue;
        }
        SubmittedFuture<Boolean> ended = batch.take();
        if (ended == null) {
          return;
        }
        throwIfFailed(ended, inFlight.remove(ended));
      }
    } finally {
      try {
        Batches.cancelAll(new ArrayList<>(inFlight.keySet()));
      } finally {
        awaitRunningItems();
      }
    }
  }

  private void throwIfFailed(Future<?> ended, @Nullable Item item)
      throws InterruptedException, ExecutionException {
    try {
      ended.get();
    } catch (ExecutionException | CancellationException e) {
      Throwable cause = ended.isCancelled() ? Batches.dropped() : e.getCause();
      throw new ExecutionException(Text.oneLine(item) + " failed: " + Text.oneLine(cause), cause);
    }
  }

  private long window() {
    return Math.min((long) ITEMS_PER_THREAD * Math.max(batches.state.workers(), 1), MAX_IN_FLIGHT);
  }

  /** Waits for running actions, which may outlast their cancelled futures. */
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
}
