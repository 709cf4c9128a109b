package dev.millrace.engine.future;

import java.util.Iterator;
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
 * <p>Invariants: the blocks before {@code oldest} are empty, and a cursor's first item is the first
 * that nobody has taken.
 */
final class ItemBuffer<T extends @Nullable Object> {
  private final @Nullable Block[] ring;
  private final int blockLength;

  /** Any thread writes it. A late write may lower it, which costs only a longer scan. */
  private volatile int oldest;

  /** The next block's number. The filling thread writes it, which publishes the block before. */
  private volatile int end;

  private static final class Block {
    // Indexes in the middle of the array, which keeps other blocks out of their cache line.
    private static final int TAKEN = 16;
    private static final int IN_USE = TAKEN + 1;

    final int number;
    final @Nullable Object[] items;
    final int size;
    private final AtomicIntegerArray state = new AtomicIntegerArray(2 * IN_USE);

    Block(int number, @Nullable Object[] items, int size) {
      this.number = number;
      this.items = items;
      this.size = size;
    }

    int taken() {
      return state.getOpaque(TAKEN);
    }

    /** Returns the index of an item that is now the caller's, or the size if none is left. */
    int take() {
      int index = taken();
      // The count publishes nothing, so it needs no fence, which would stall a tiny item.
      while (index < size && !state.weakCompareAndSetPlain(TAKEN, index, index + 1)) {
        index = taken();
      }
      return index;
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

  ItemBuffer(int blocks, int blockLength) {
    this.ring = new Block[blocks];
    this.blockLength = blockLength;
  }

  /** Adds items as far as there is room, and returns how many. */
  int fill(Iterator<? extends T> source) {
    Block first = find(false);
    int stop = (first == null ? end : first.number) + ring.length;
    int added = 0;
    for (int number = end; number < stop && source.hasNext(); number++) {
      @Nullable Object[] items = new Object[blockLength];
      int size = 0;
      do {
        items[size++] = source.next();
      } while (size < items.length && source.hasNext());
      ring[number % ring.length] = new Block(number, items, size);
      end = number + 1;
      added += size;
    }
    return added;
  }

  boolean isEmpty() {
    return find(false) == null;
  }

  /** Names the first item that nobody has taken. */
  @Override
  public String toString() {
    Block first = find(false);
    return first == null
        ? "forEach"
        : Feed.nameOf(first.items[Math.min(first.taken(), first.size - 1)]);
  }

  /** Returns the first block that has an item, or if so asked, the first of them that is unused. */
  private @Nullable Block find(boolean preferUnused) {
    Block first = null;
    int start = oldest;
    for (int number = start; number < end; number++) {
      Block block = ring[number % ring.length];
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
    return first;
  }

  /** One thread's way through the items. */
  final class Cursor implements AutoCloseable {
    /** The block that this cursor has marked as in use, if any. */
    private @Nullable Block own;

    private boolean hasItem;
    private @Nullable Object item;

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
      if (index == block.size) {
        return false;
      }
      item = block.items[index];
      hasItem = true;
      return true;
    }

    /** Returns the item that it took last. */
    @SuppressWarnings({"unchecked", "NullAway"}) // It came from the source.
    T item() {
      return (T) item;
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
      return hasItem ? Feed.nameOf(item) : ItemBuffer.this.toString();
    }
  }
}
