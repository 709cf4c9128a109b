package dev.millrace.engine.future;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.task.ContextRun;
import dev.millrace.engine.task.Contexts;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.ContextPropagator.Snapshot;
import java.util.Iterator;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a collection ahead into an {@link ItemBuffer}, from which each task takes items until its
 * time slice is over. So a slow item has a task to itself, and tiny ones share the cost of one.
 *
 * <p>There are never more tasks than items. That many are enough, since a task takes at least one
 * item unless the buffer is empty.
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

  private static final int MAX_BLOCK_LENGTH = 256;
  private static final int BLOCKS = 64;

  private final LiveConfig config;
  private final @Nullable ContextPropagator propagator;
  private final Iterator<? extends T> source;
  private final ItemBuffer<T> buffer;

  // Written by the calling thread.
  private int items;
  private int tasks;
  private boolean hasUnread = true;

  /** Creates a feed for about {@code size} items, from a source that {@link #mayReadAhead}. */
  TimeSlicedFeed(
      LiveConfig config,
      @Nullable ContextPropagator propagator,
      Iterator<? extends T> source,
      int size) {
    this.config = config;
    this.propagator = propagator;
    this.source = source;
    int itemsPerThread = (size - 1) / Math.min(config.get().limit, BLOCKS) + 1;
    int blockLength = Math.max(Math.min(itemsPerThread, MAX_BLOCK_LENGTH), 1);
    this.buffer = new ItemBuffer<>(BLOCKS, blockLength);
  }

  /**
   * Returns whether an iterator only walks items that are in memory already. Any other may make its
   * items, block, or set a context for each.
   */
  static boolean mayReadAhead(Iterator<?> source) {
    String name = source.getClass().getName();
    return switch (name.substring(0, name.indexOf('$') + 1)) {
      case "java.util.ArrayList$",
          "java.util.Arrays$",
          "java.util.ImmutableCollections$",
          "java.util.LinkedList$",
          "java.util.ArrayDeque$",
          "java.util.HashMap$",
          "java.util.LinkedHashMap$",
          "java.util.TreeMap$",
          "java.util.concurrent.CopyOnWriteArrayList$" ->
          true;
      default -> false;
    };
  }

  @Override
  public @Nullable Portion<T> next() {
    // Also after the end, so that the iterator can object to an item that was added since.
    items += buffer.fill(source);
    hasUnread = source.hasNext();
    if (tasks == items || !mayNeedTask()) {
      return null;
    }
    tasks++;
    return new Slice(propagator == null ? null : Contexts.capture(propagator));
  }

  @Override
  public boolean mayNeedTask() {
    return hasUnread || (tasks < items && !buffer.isEmpty());
  }

  private final class Slice implements Portion<T> {
    private final @Nullable Snapshot context;

    /** Made by the thread that writes it for each item, and so kept apart from other cursors. */
    private volatile ItemBuffer<T>.@Nullable Cursor started;

    Slice(@Nullable Snapshot context) {
      this.context = context;
    }

    @Override
    public void run(Consumer<? super T> action, BooleanSupplier stopped) {
      try (var cursor = buffer.new Cursor()) {
        started = cursor;
        if (cursor.advance(true)) {
          runFrom(cursor, action, stopped);
        }
      }
    }

    private void runFrom(
        ItemBuffer<T>.Cursor cursor, Consumer<? super T> action, BooleanSupplier stopped) {
      long timeout = config.get().runTimeoutNanos;
      long nanos = timeout == 0 ? SLICE_NANOS : Math.min(SLICE_NANOS, timeout / SLICES_PER_TIMEOUT);
      // Items that turn slow must not add up to a time-out, so under one each item is timed.
      int unclocked = timeout == 0 ? ITEMS_PER_CLOCK_READ - 1 : 0;
      long start = System.nanoTime();
      action.accept(cursor.item());
      boolean inOrder = true;
      for (int done = 1; !stopped.getAsBoolean(); done++) {
        // After 1, 2, 4 and 8 items, and then after every eighth.
        if ((done & (done - 1)) == 0 || (done & unclocked) == 0) {
          long elapsed = System.nanoTime() - start;
          if (elapsed >= nanos) {
            return;
          }
          inOrder = !mayLeaveOrder(done, elapsed);
        }
        if (!cursor.advance(inOrder)) {
          return;
        }
        // The task has the context already, but an earlier item may have changed it.
        if (context == null) {
          action.accept(cursor.item());
        } else {
          new ContextRun(() -> action.accept(cursor.item())).runIn(context);
        }
      }
    }

    /**
     * Items that wait for a neighbour need the order, and only tiny ones gain from leaving it. Even
     * one thread can have two tasks under way, when an item waits and lends its slot.
     */
    private boolean mayLeaveOrder(int items, long nanos) {
      return items >= ITEMS_PER_CLOCK_READ && nanos < items * TINY_NANOS && config.get().max > 1;
    }

    @Override
    public String toString() {
      Object cursor = started;
      return (cursor == null ? buffer : cursor).toString();
    }
  }
}
