package dev.millrace.engine.future;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.task.ContextRun;
import dev.millrace.engine.task.Contexts;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.ContextPropagator.Snapshot;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads ahead into an {@link ItemBuffer}, from which each task takes items until its time slice is
 * over. So a slow item has a task to itself, and tiny ones share the cost of one.
 *
 * <p>There are never more tasks than items. That many are enough, since a task takes at least one
 * item unless the buffer is empty.
 *
 * <p>A source that is not in memory may block, even until an earlier item has run. So each of its
 * items gets a task before the next is read, unless there is no room for one. The unfinished slices
 * then outlast their time, if need be, for as long as the caller reads.
 */
final class TimeSlicedFeed<T extends @Nullable Object> implements Feed<T> {
  /** Long beside the cost of a task and of waking the caller, and short for other submitters. */
  private static final long SLICE_NANOS = 500_000;

  /** A slice takes at most this fraction of {@code runTimeout} from the item that starts last. */
  private static final int SLICES_PER_TIMEOUT = 1_000;

  /** Reading the clock costs as much as a tiny item. A power of two. */
  private static final int ITEMS_PER_CLOCK_READ = 8;

  /** For items shorter than this, a counter that all threads share is a large part of the cost. */
  private static final long TINY_NANOS = 1_000;

  /** Where results are kept, the threads share the cache lines of those too. */
  private static final long TINY_NANOS_WITH_RESULTS = 5_000;

  /** After this many items of a source that may be slow, the caller looks for results. */
  private static final int LAZY_ITEMS_PER_CALL = 16;

  private static final int MAX_BLOCK_LENGTH = 256;
  private static final int BLOCKS = 64;

  private final LiveConfig config;
  private final @Nullable ContextPropagator propagator;
  private final Source<T> source;
  private final @Nullable Results<?> results;
  private final ItemBuffer<T> buffer;
  private final long sliceNanos;
  private final long tinyNanos;

  /** The further tasks that the items in the buffer could need. Written by the calling thread. */
  private long tasksOwed;

  /**
   * The caller's latest limit. It falls below the items that have been read when they turn slow.
   */
  private volatile long wanted;

  /** Written by each slice as it ends. */
  private volatile long nanosPerItem;

  // The caller sets the flag, adds an item and then reads the count. A slice lowers the count and
  // then reads the flag and the buffer. So no item is left without a task while the source blocks.
  private final AtomicInteger slices = new AtomicInteger();
  private volatile boolean reading;

  /** Creates a feed for about {@code size} items. */
  TimeSlicedFeed(
      LiveConfig config,
      @Nullable ContextPropagator propagator,
      Source<T> source,
      int size,
      @Nullable Results<?> results) {
    this.config = config;
    this.propagator = propagator;
    this.source = source;
    this.results = results;
    this.sliceNanos =
        results == null
            ? SLICE_NANOS
            : Math.min(SLICE_NANOS, Lookahead.maxTaskNanos(config.get().max));
    this.tinyNanos = results == null ? TINY_NANOS : TINY_NANOS_WITH_RESULTS;
    int itemsPerThread = (size - 1) / Math.min(config.get().limit, BLOCKS) + 1;
    int blockLength = Math.max(Math.min(itemsPerThread, MAX_BLOCK_LENGTH), 1);
    this.buffer = new ItemBuffer<>(source, results, BLOCKS, blockLength);
  }

  @Override
  public @Nullable Portion<T> next(long limit, boolean hasRoom, BooleanSupplier isEnding) {
    if (limit != wanted) {
      wanted = limit;
    }
    if (source.isInMemory) {
      tasksOwed += buffer.fill(limit);
    } else {
      readLazily(limit, hasRoom, isEnding);
    }
    if (!hasRoom || !owesTask(limit)) {
      return null;
    }
    Slice slice = new Slice(propagator == null ? null : Contexts.capture(propagator));
    tasksOwed--;
    slices.incrementAndGet();
    return slice;
  }

  private void readLazily(long limit, boolean hasRoom, BooleanSupplier isEnding) {
    boolean hadResult = hasResult();
    long stop = Math.min(limit, source.count() + LAZY_ITEMS_PER_CALL);
    reading = true;
    try {
      while (source.count() < stop
          && (hasRoom ? !owesTask(limit) : slices.get() > 0)
          && buffer.fill(source.count() + 1) > 0) {
        tasksOwed++;
        if (isEnding.getAsBoolean() || (!hadResult && hasResult())) {
          return; // The next read may block too.
        }
      }
    } finally {
      reading = false;
    }
  }

  private boolean hasResult() {
    return results != null && results.isNextReady();
  }

  private boolean owesTask(long limit) {
    long first = tasksOwed == 0 ? -1 : buffer.firstIndex();
    tasksOwed = first < 0 ? 0 : Math.min(tasksOwed, source.count() - first);
    return tasksOwed > 0 && first < limit;
  }

  @Override
  public boolean mayNeedTask() {
    return source.mayHaveMore() || (tasksOwed > 0 && !buffer.isEmpty());
  }

  @Override
  public boolean sharesTasks() {
    return true;
  }

  @Override
  public long nanosPerItem() {
    return nanosPerItem;
  }

  private final class Slice implements Portion<T> {
    private final @Nullable Snapshot context;

    /** Made by the thread that writes it for each item, and so kept apart from other cursors. */
    private volatile ItemBuffer<T>.@Nullable Cursor started;

    Slice(@Nullable Snapshot context) {
      this.context = context;
    }

    @Override
    public void run(Runner<T> runner) {
      try (var cursor = buffer.new Cursor()) {
        started = cursor;
        do {
          if (cursor.advance(true)) {
            runFrom(cursor, runner);
          }
        } while (!tryEnd(runner));
      }
    }

    private boolean tryEnd(Runner<T> runner) {
      slices.decrementAndGet();
      if (!reading || buffer.isEmpty() || runner.mustStop()) {
        return true;
      }
      slices.incrementAndGet();
      return false;
    }

    private void runFrom(ItemBuffer<T>.Cursor cursor, Runner<T> runner) {
      long timeout = config.get().runTimeoutNanos;
      long nanos = timeout == 0 ? sliceNanos : Math.min(sliceNanos, timeout / SLICES_PER_TIMEOUT);
      // Items that turn slow must not add up to a time-out, so under one each item is timed.
      int unclocked = timeout == 0 ? ITEMS_PER_CLOCK_READ - 1 : 0;
      long start = System.nanoTime();
      cursor.run(runner);
      boolean inOrder = true;
      long elapsed = 0;
      int timed = 1;
      for (int done = 1; !runner.mustStop(); done++) {
        // After 1, 2, 4 and 8 items, and then after every eighth.
        if ((done & (done - 1)) == 0 || (done & unclocked) == 0) {
          elapsed = System.nanoTime() - start;
          timed = done;
          if (elapsed >= nanos || cursor.index() + 1 >= wanted) {
            break;
          }
          inOrder = !mayLeaveOrder(done, elapsed);
        }
        if (!cursor.advance(inOrder)) {
          break;
        }
        runInContext(cursor, runner);
      }
      nanosPerItem = elapsed / timed;
    }

    /** The task has the context already, but an earlier item may have changed it. */
    private void runInContext(ItemBuffer<T>.Cursor cursor, Runner<T> runner) {
      if (context == null) {
        cursor.run(runner);
      } else {
        ContextRun.of(() -> cursor.run(runner)).runIn(context);
      }
    }

    /**
     * Items that wait for a neighbour need the order, and only tiny ones gain from leaving it. Even
     * one thread can have two tasks under way, when an item waits and lends its slot.
     */
    private boolean mayLeaveOrder(int items, long nanos) {
      return items >= ITEMS_PER_CLOCK_READ && nanos < items * tinyNanos && config.get().max > 1;
    }

    @Override
    public String toString() {
      Object cursor = started;
      return (cursor == null ? buffer : cursor).toString();
    }
  }
}
