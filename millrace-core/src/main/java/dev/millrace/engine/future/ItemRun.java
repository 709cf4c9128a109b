package dev.millrace.engine.future;

import dev.millrace.engine.future.Batch.Goal;
import dev.millrace.engine.future.Feed.Portion;
import dev.millrace.engine.worker.Worker;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Text;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one call of {@code forEach} or {@code map}: a few in flight for each thread, with
 * the items that a {@link Feed} gives them. The caller feeds it and waits, in turns.
 *
 * <p>From the first failure or {@link #stop} on, no task goes on to another item, and one that
 * starts cancels itself. Once {@code stop} has returned, no item is running.
 */
final class ItemRun<T extends @Nullable Object> {
  static final int TASKS_PER_THREAD = 4;

  /** The caller is woken at this many, when each thread still has a task to go on with. */
  private static final int TASKS_PER_THREAD_AT_REFILL = 2;

  /** Up to this many of the pool's threads count before any has started a task of the call. */
  private static final int PRESUMED = Math.max(Runtime.getRuntime().availableProcessors(), 16);

  final Source<T> source;

  private final Batches batches;
  private final Feed<T> feed;
  private final Function<? super T, ?> function;
  private final Batch batch;
  private final PortionFuture.Chain futures = new PortionFuture.Chain();
  private final BooleanSupplier isEnding = this::isEnding;

  // A task that starts raises the count and then reads what threads() was at the last feeding. The
  // caller writes that, and reads the count before it parks. So it learns of each further thread.
  private final AtomicInteger running = new AtomicInteger();
  private volatile long threadsAtFeed;

  // A task sets its future's runner and then reads this flag. stop() sets the flag and then reads
  // the runners. So either the task starts no item, or stop() waits for it.
  private volatile boolean stopped;

  /** Set by {@link #stop}, and by an item that throws, well before its future has failed. */
  private volatile boolean ending;

  /** The caller sets it and then looks for its result. A task does the reverse. */
  private volatile boolean wantsEachResult;

  ItemRun(Batches batches, Source<T> source, Feed<T> feed, Function<? super T, ?> function) {
    this.batches = batches;
    this.source = source;
    this.feed = feed;
    this.function = function;
    this.batch = new Batch(batches, Goal.UNTIL_FAILURE, Deadline.FOREVER);
  }

  /** Runs all the items, or those up to the first failure. */
  void runAll() throws InterruptedException, ExecutionException {
    try {
      while (true) {
        long inFlight = inFlight();
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        throwIfFailed();
        boolean fed = feed(Long.MAX_VALUE, inFlight);
        source.throwIfFailed();
        if (!fed) {
          if (inFlight == 0) {
            return;
          }
          batch.await(needsFeeding(inFlight), Deadline.FOREVER);
        }
      }
    } finally {
      stop();
    }
  }

  /** Read this before the outcome: a task that is no longer counted has recorded its own. */
  long inFlight() {
    return batch.unfinished();
  }

  /**
   * Returns how many threads work for this call, or could at once. A pool's size alone would not
   * do: where each task gets a thread, it would rise with every submission.
   */
  long threads() {
    long threads = batches.threads();
    return threads <= PRESUMED ? threads : Math.min(threads, Math.max(running.get(), PRESUMED));
  }

  long nanosPerItem() {
    return feed.nanosPerItem();
  }

  boolean isEnding() {
    return ending || hasFailed();
  }

  boolean hasFailed() {
    return batch.decider() != null;
  }

  /**
   * Submits a task or reads some items, and returns false if there is neither to do for now.
   *
   * @param limit the index of the first item that is not wanted yet
   */
  boolean feed(long limit, long inFlight) {
    if (ending) {
      return false;
    }
    long threads = threads();
    if (threads != threadsAtFeed) {
      threadsAtFeed = threads;
    }
    boolean hasRoom = inFlight < Math.min(TASKS_PER_THREAD * threads, batches.maxInFlight());
    long readBefore = source.count();
    Portion<T> portion = feed.next(limit, hasRoom, isEnding);
    if (portion == null) {
      return source.count() > readBefore;
    }
    PortionFuture future = new Task(portion).future;
    futures.add(future, inFlight);
    // stop() sets the flag and then reads the chain. A future that it missed must not wait for
    // room.
    if (!stopped) {
      batch.submit(future);
    }
    return true;
  }

  /**
   * Waits until a result is ready, a task has failed, or the pool needs more.
   *
   * @param napNanos for how long results may pile up, since waking costs more than a quick item
   */
  void awaitResult(long inFlight, BooleanSupplier isReady, long napNanos)
      throws InterruptedException {
    BooleanSupplier needsFeeding = needsFeeding(inFlight);
    if (feed.sharesTasks()) {
      long nap = Deadline.after(napNanos);
      batch.await(() -> needsFeeding.getAsBoolean() || Deadline.remainingNanos(nap) <= 0, napNanos);
      if (Deadline.remainingNanos(nap) > 0) {
        return;
      }
      wantsEachResult = true; // Or it would wait for the next item of the same task.
    }
    try {
      batch.await(() -> isReady.getAsBoolean() || needsFeeding.getAsBoolean(), Deadline.FOREVER);
    } finally {
      wantsEachResult = false;
    }
  }

  private BooleanSupplier needsFeeding(long inFlightBefore) {
    long threadsBefore = threadsAtFeed;
    return () -> {
      long left = inFlight();
      long threads = threads();
      return left == 0
          || ((left < inFlightBefore || threads > threadsBefore)
              && left <= TASKS_PER_THREAD_AT_REFILL * threads
              && feed.mayNeedTask());
    };
  }

  /** Throws the first failure, which from then on counts as collected. */
  void throwIfFailed() throws ExecutionException {
    if (batch.decider() instanceof PortionFuture failed) {
      Throwable cause = failed.isCancelled() ? Batches.dropped() : failed.exceptionNow();
      throw new ExecutionException(
          Text.oneLine(failed.named) + " failed: " + Text.oneLine(cause), cause);
    }
  }

  /** Cancels the tasks, and waits for the items that outlast that. Any thread may call it. */
  void stop() {
    ending = true;
    stopped = true;
    try {
      futures.cancelAll();
    } finally {
      futures.awaitRunners();
    }
  }

  private final class Task implements Runnable, Feed.Runner<T> {
    private final Portion<T> portion;

    final PortionFuture future;

    /** Null if the task runs in its caller. Used only by the thread that runs it. */
    private @Nullable Worker worker;

    Task(Portion<T> portion) {
      this.portion = portion;
      this.future = new PortionFuture(batches.submissions.owner(), this);
    }

    @Override
    public void run() {
      future.runner = Thread.currentThread();
      int runningNow = running.incrementAndGet();
      try {
        if (runningNow > threadsAtFeed) {
          batch.signalIfOver();
        }
        if (stopped || hasFailed()) {
          future.cancel(false);
        } else {
          worker = batches.registry.currentWorkerOf(future.carrier().entry());
          portion.run(this);
        }
      } catch (Throwable failure) {
        ending = true;
        throw failure;
      } finally {
        running.decrementAndGet();
        futures.left(future);
      }
    }

    @Override
    public void runItem(T item, Results.@Nullable Page page, int position) {
      Object result = function.apply(item);
      if (worker != null) {
        worker.endRun(); // An operator's interrupt is for one item.
      }
      // An item that a time-out or a cancellation has interrupted may return half a result.
      if (page != null && !future.isDone()) {
        page.put(position, result);
        if (wantsEachResult) {
          batch.signalIfOver();
        }
      }
    }

    /**
     * An interrupt was meant for the last item. That of a time-out may have been cleared with an
     * operator's, before the batch has heard of it.
     */
    @Override
    public boolean mustStop() {
      return isEnding()
          || Thread.currentThread().isInterrupted()
          || future.isDone()
          || batches.state.isStopped();
    }

    @Override
    public String toString() {
      return portion.toString();
    }
  }
}
