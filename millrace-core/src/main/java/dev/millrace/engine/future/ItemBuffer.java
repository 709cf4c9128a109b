package dev.millrace.engine.future;

import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;

/**
 * A bounded buffer of items that one thread fills and many take from, one item at a time.
 *
 * <p>It is a ring of numbered blocks, each with its own counter of taken items. A {@link Cursor}
 * that may leave the order prefers a block that no other is using, so that the counter stays in one
 * core's cache. That is only a preference: any cursor may take any item, so none is held up by a
 * thread that is stuck.
 *
 * <p>Invariants: every block but the last is complete, those before {@code oldest} are empty, and a
 * cursor's first item is the first that nobody has taken.
 */
final class ItemBuffer<T extends @Nullable Object> {
  private final Source<T> source;
  private final @Nullable Results<?> results;
  private final @Nullable Block[] ring;
  private final int blockLength;
  private final boolean dropsTakenItems;

  /** Any thread writes it. A late write may lower it, which costs only a longer scan. */
  private volatile long oldest;

  /** The next block's number. The filling thread writes it, which publishes the block. */
  private volatile long end;

  private static final class Block {
    // Indexes in the middle of the array, which keeps other blocks out of their cache line.
    private static final int TAKEN = 16;
    private static final int IN_USE = TAKEN + 1;

    final long number;
    final @Nullable Object[] items;
    final Results.@Nullable Page page;

    /** The filling thread writes it, which publishes the items. */
    volatile int size;

    private final AtomicIntegerArray state = new AtomicIntegerArray(2 * IN_USE);

    Block(long number, int length, Results.@Nullable Page page) {
      this.number = number;
      this.items = new Object[length];
      this.page = page;
    }

    int taken() {
      return state.getOpaque(TAKEN);
    }

    /** Returns the index of an item that is now the caller's, or -1 if none is left. */
    int take() {
      // The count publishes nothing, so it needs no fence, which would stall a tiny item.
      for (int index = taken(); index < size; index = taken()) {
        if (state.weakCompareAndSetPlain(TAKEN, index, index + 1)) {
          return index;
        }
      }
      return -1;
    }

    boolean isInUse() {
      return state.get(IN_USE) != 0;
    }

    boolean tryUse() {
      return state.compareAndSet(IN_USE, 0, 1);
    }

    void endUse() {
      state.set(IN_USE, 0);
    }
  }

  /** Creates a buffer whose number of blocks is a power of two. */
  ItemBuffer(Source<T> source, @Nullable Results<?> results, int blocks, int blockLength) {
    this.source = source;
    this.results = results;
    this.ring = new Block[blocks];
    this.blockLength = blockLength;
    this.dropsTakenItems = !source.isInMemory;
  }

  /** Adds the items before an index as far as there is room, and returns how many. */
  long fill(long limit) {
    long before = source.count();
    Block block = end == 0 ? null : blockAt(end - 1);
    int size = block == null ? blockLength : block.size;
    while (source.count() < limit && (size < blockLength || hasRoomForBlock())) {
      T item = source.next();
      if (source.isEnd(item)) {
        break;
      }
      if (block == null || size == blockLength) {
        block = addBlock();
        size = 0;
      }
      block.items[size++] = item;
      if (size == blockLength) {
        block.size = size;
      }
    }
    if (block != null && block.size != size) {
      block.size = size;
    }
    return source.count() - before;
  }

  private boolean hasRoomForBlock() {
    Block replaced = blockAt(end);
    return replaced == null || replaced.taken() == blockLength;
  }

  private Block addBlock() {
    long number = end;
    Block block =
        new Block(number, blockLength, results == null ? null : results.addPage(blockLength));
    ring[(int) (number & (ring.length - 1))] = block;
    end = number + 1;
    return block;
  }

  private @Nullable Block blockAt(long number) {
    return ring[(int) (number & (ring.length - 1))];
  }

  boolean isEmpty() {
    return find(false) == null;
  }

  /** Returns the index of the first item that nobody has taken, or -1 if there is none. */
  long firstIndex() {
    Block first = find(false);
    return first == null ? -1 : first.number * blockLength + first.taken();
  }

  /** Names the first item that nobody has taken. */
  @Override
  public String toString() {
    Block first = find(false);
    return first == null
        ? source.toString()
        : source.nameOf(first.items[Math.min(first.taken(), first.size - 1)]);
  }

  /** Returns the first block that has an item, or if so asked, the first of them that is unused. */
  private @Nullable Block find(boolean preferUnused) {
    Block first = null;
    long start = oldest;
    long stop = end; // Read once, so that a block that is passed over cannot get further items.
    for (long number = start; number < stop; number++) {
      Block block = blockAt(number);
      // A block whose place has been given to a later one was empty.
      if (block != null && block.number == number && block.taken() < block.size) {
        if (first == null && number != start) {
          oldest = number;
        }
        if (!preferUnused || !block.isInUse()) {
          return block;
        }
        first = first == null ? block : first;
      }
    }
    if (first == null && start < stop - 1) {
      oldest = stop - 1;
    }
    return first;
  }

  /** One thread's way through the items. */
  final class Cursor implements AutoCloseable {
    /** The block that this cursor has marked as in use, if any. */
    private @Nullable Block own;

    private boolean hasItem;
    private @Nullable Object item;
    private Results.@Nullable Page page;
    private int position;

    /** Takes an item, or returns false if there was none during the call. */
    boolean advance(boolean inOrder) {
      if (inOrder) {
        close();
      }
      Block block = own;
      while (block == null || !tryTake(block)) {
        block = find(!inOrder);
        if (block == null) {
          return false;
        }
        own = !inOrder && block.tryUse() ? block : null;
      }
      return true;
    }

    private boolean tryTake(Block block) {
      int index = block.take();
      if (index < 0) {
        return false;
      }
      item = block.items[index];
      hasItem = true;
      position = index;
      if (page != block.page) {
        page = block.page;
      }
      if (dropsTakenItems) {
        block.items[index] = null; // Nothing else holds it, and it may be large.
      }
      return true;
    }

    /** Runs the item that it took last. */
    @SuppressWarnings({"unchecked", "NullAway"}) // It came from the source.
    void run(Feed.Runner<T> runner) {
      runner.runItem((T) item, page, position);
    }

    @Override
    public void close() {
      if (own != null) {
        own.endUse();
        own = null;
      }
    }

    @Override
    public String toString() {
      return hasItem ? source.nameOf(item) : ItemBuffer.this.toString();
    }
  }
}
