package dev.millrace.engine.future;

import dev.millrace.engine.future.Batch.Goal;
import dev.millrace.engine.future.Feed.Portion;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@code forEach}: it keeps a few tasks in flight for each thread, with the items that
 * a {@link Feed} gives them. Once the call returns or throws, no action is running or starts.
 */
final class ForEach<T extends @Nullable Object> {
  private static final int TASKS_PER_THREAD = 4;

  /** The caller is woken at this many, when each thread still has a task to go on with. */
  private static final int TASKS_PER_THREAD_AT_REFILL = 2;

  private static final int MAX_IN_FLIGHT = 4096;

  private final Batches batches;
  private final Feed<T> feed;
  private final Consumer<? super T> action;
  private final Batch batch;
  private final Thread caller = Thread.currentThread();

  /** The futures that are not known to have succeeded, oldest first. Only the caller uses it. */
  private final List<PortionFuture> futures = new ArrayList<>();

  // A task raises the count and then reads the flag. The caller sets the flag and then reads the
  // count. So either the task starts no item, or the caller waits for it.
  private final AtomicInteger running = new AtomicInteger();
  private volatile boolean stopped;

  /**
   * Set at the first failure or by the caller: no task is submitted, or goes on to another item.
   */
  private volatile boolean ending;

  ForEach(Batches batches, Feed<T> feed, Consumer<? super T> action) {
    this.batches = batches;
    this.feed = feed;
    this.action = action;
    this.batch = new Batch(batches, Goal.UNTIL_FAILURE, new Deadline(Deadline.FOREVER));
  }

  void run() throws InterruptedException, ExecutionException {
    try {
      while (true) {
        // Read first: a task that is no longer counted has recorded its failure.
        long inFlight = batch.unfinished();
        throwIfInterruptedOrFailed();
        Portion<T> portion = !ending && inFlight < window() ? feed.next() : null;
        if (portion != null) {
          submit(new Task(portion), inFlight);
        } else if (inFlight > 0) {
          batch.await(() -> needsCaller(inFlight));
        } else {
          return;
        }
      }
    } finally {
      ending = true;
      try {
        if (batch.unfinished() > 0) {
          Batches.cancelAll(futures);
        }
      } finally {
        awaitRunningItems();
      }
    }
  }

  private void submit(Task task, long inFlight) {
    if (futures.size() > 2 * inFlight) {
      futures.removeIf(PortionFuture::hasSucceeded);
    }
    PortionFuture future = new PortionFuture(batches.submissions.owner(), task);
    futures.add(future);
    batch.submit(future);
  }

  private boolean needsCaller(long inFlightBefore) {
    long left = batch.unfinished();
    return left == 0
        || (left < inFlightBefore
            && left <= TASKS_PER_THREAD_AT_REFILL * threads()
            && feed.mayNeedTask());
  }

  private void throwIfInterruptedOrFailed() throws InterruptedException, ExecutionException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    if (batch.decider() instanceof PortionFuture failed) {
      try {
        failed.get();
      } catch (ExecutionException | CancellationException e) {
        Throwable cause = failed.isCancelled() ? Batches.dropped() : e.getCause();
        throw new ExecutionException(
            Text.oneLine(failed.named) + " failed: " + Text.oneLine(cause), cause);
      }
    }
  }

  private long window() {
    return Math.min(TASKS_PER_THREAD * threads(), MAX_IN_FLIGHT);
  }

  private long threads() {
    return Math.max(batches.state.workers(), 1);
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

  /** Keeps a task that has not succeeded, so that the call's failure can name the item. */
  private static final class PortionFuture extends SubmittedFuture<@Nullable Void> {
    @Nullable Runnable named;

    PortionFuture(TaskOwner owner, Runnable task) {
      super(owner, task, null);
      this.named = task;
    }

    boolean hasSucceeded() {
      return isDone() && outcome() == Outcome.SUCCEEDED;
    }

    @Override
    protected void onDone() {
      if (hasSucceeded()) {
        named = null;
      }
      super.onDone();
    }
  }

  private final class Task implements Runnable, BooleanSupplier {
    private final Portion<T> portion;

    Task(Portion<T> portion) {
      this.portion = portion;
    }

    @Override
    public void run() {
      running.incrementAndGet();
      try {
        if (!stopped) {
          portion.run(action, this);
        }
      } catch (Throwable failure) {
        ending = true;
        throw failure;
      } finally {
        if (running.decrementAndGet() == 0 && stopped) {
          LockSupport.unpark(caller);
        }
      }
    }

    /** Returns whether to start no further item. An interrupt was meant for the last one. */
    @Override
    public boolean getAsBoolean() {
      return ending || Thread.currentThread().isInterrupted() || batches.state.isStopped();
    }

    @Override
    public String toString() {
      return portion.toString();
    }
  }
}
