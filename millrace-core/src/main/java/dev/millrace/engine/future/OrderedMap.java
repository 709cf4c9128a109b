package dev.millrace.engine.future;

import java.lang.ref.Reference;
import java.util.Spliterator;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The source of the stream that {@code map} returns. Whoever asks it for a result also drives the
 * {@link ItemRun}, so a stream that nobody reads starts nothing further.
 *
 * <p>It is new, running from the first request, and then ended: by the last result, a failure or
 * {@link #close}. Once it has ended no item is running. After a failure it still hands over the
 * results that were next and ready, and then throws.
 *
 * <p>One thread at a time asks for results. Any thread may close it.
 */
final class OrderedMap<R extends @Nullable Object> implements Spliterator<R> {
  /** The pool gets more items each time this fraction of the lookahead has been taken. */
  private static final int REFILLS_PER_LOOKAHEAD = 4;

  /** Reading and submitting an item does not take this long unless it waits. */
  private static final long BLOCKED_NANOS = 1_000_000;

  private final Function<Results<R>, ItemRun<?>> starter;
  private final Runnable closeSource;
  private final Object pool;
  private final Results<R> results = new Results<>();
  private final Lookahead lookahead = new Lookahead(System.nanoTime());

  // The consumer sets the run and then reads the flag, and close() does the reverse. So one of
  // them stops the run.
  private volatile @Nullable ItemRun<?> run;
  private volatile boolean closed;

  private long refillAt;

  /** Whether the source or a full queue has just kept the consumer waiting. */
  private boolean feedingBlocks;

  private boolean ended;

  /** Throws what ended the stream, if anything did. */
  private @Nullable Runnable failure;

  /**
   * Creates a map that has not started.
   *
   * @param closeSource is idempotent
   * @param pool is kept reachable
   */
  OrderedMap(Function<Results<R>, ItemRun<?>> starter, Runnable closeSource, Object pool) {
    this.pool = pool;
    this.starter = starter;
    this.closeSource = closeSource;
  }

  @Override
  public boolean tryAdvance(Consumer<? super R> consumer) {
    try {
      if (!(isRoutine() || awaitNext())) {
        return false;
      }
      consumer.accept(results.take());
      return true;
    } catch (Throwable thrown) {
      closeAfter(thrown);
      throw thrown;
    } finally {
      Reference.reachabilityFence(pool);
    }
  }

  /** Returns whether the next result is ready, and there is nothing else to do. */
  private boolean isRoutine() {
    ItemRun<?> started = run;
    return results.taken() < refillAt
        && started != null
        && !started.isEnding()
        && results.isNextReady();
  }

  /** Returns true when the next result is ready, and false if there is none. */
  private boolean awaitNext() {
    if (!ended && !closed) {
      ItemRun<?> started = run;
      if (started == null) {
        started = starter.apply(results);
        run = started;
      }
      try {
        if (drive(started)) {
          return true;
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new CompletionException("map was interrupted", e);
      } catch (RuntimeException refusal) {
        failure =
            () -> {
              throw refusal;
            };
      }
      ended = true;
      started.stop();
    }
    if (closed && (!ended || failure != null)) {
      throw new CancellationException("The stream of map has been closed, or has thrown");
    }
    if (results.isNextReady()) {
      return true;
    }
    if (failure != null) {
      failure.run();
    }
    closeSource.run();
    return false;
  }

  /** Feeds the pool and waits. Returns true when the next result is ready, and false at the end. */
  private boolean drive(ItemRun<?> started) throws InterruptedException {
    long now = System.nanoTime();
    boolean heldUp = false;
    while (true) {
      long inFlight = started.inFlight();
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      if (closed || started.hasFailed()) {
        failure = () -> throwFailureOf(started);
        return false;
      }
      boolean ready = results.isNextReady();
      lookahead.update(results.taken(), now);
      long threads = started.threads();
      long ahead =
          ready
              ? lookahead.whileTaking(threads, inFlight)
              : lookahead.whileWaiting(threads, heldUp);
      if (!(ready && feedingBlocks) && started.feed(results.taken() + ahead, inFlight)) {
        long before = now;
        now = System.nanoTime();
        feedingBlocks = now - before >= BLOCKED_NANOS;
      } else if (ready) {
        refillAt = results.taken() + ahead / REFILLS_PER_LOOKAHEAD;
        return true;
      } else if (!heldUp && inFlight > 0 && inFlight <= threads) {
        heldUp = true; // Threads are about to idle behind the next item.
      } else if (inFlight > 0) {
        started.awaitResult(inFlight, results.nextIsReady(), lookahead.napNanos(threads));
        now = System.nanoTime();
      } else if (!closed) {
        started.source.throwIfFailed();
        return false;
      }
    }
  }

  private static void throwFailureOf(ItemRun<?> failed) {
    try {
      failed.throwIfFailed();
    } catch (ExecutionException e) {
      throw new CompletionException(e.getMessage(), e.getCause());
    }
  }

  /** Cancels what is left, and returns when no item is running. */
  void close() {
    closed = true;
    try {
      ItemRun<?> started = run;
      if (started != null) {
        started.stop();
      }
    } finally {
      closeSource.run();
    }
  }

  private void closeAfter(Throwable thrown) {
    try {
      close();
    } catch (RuntimeException e) {
      thrown.addSuppressed(e);
    }
  }

  /** The items are already run in parallel, and a split would read results ahead. */
  @Override
  public @Nullable Spliterator<R> trySplit() {
    return null;
  }

  @Override
  public long estimateSize() {
    return Long.MAX_VALUE;
  }

  @Override
  public int characteristics() {
    return ORDERED;
  }
}
