package dev.millrace.engine.lane;

import dev.millrace.internal.limit.QueueDelay;
import dev.millrace.internal.support.IntrusiveList;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one key, or a lane's tasks that have no key, in order. The BLOCKED ones come last.
 * The lanes' lock guards it.
 *
 * <p>They are in a ring buffer and not a linked list, so that a worker takes a task without writing
 * to it. The submitter's core holds the task's cache line, and to claim that costs as much as the
 * rest of a start.
 *
 * <p>Invariant: each task is in the cell of its position, which lies between {@code head} and
 * {@code tail}. The other cells are null. The first task is at {@code head}, and an empty queue has
 * no cells unless room is reserved. Positions may wrap around.
 */
final class KeyQueue extends IntrusiveList.Node<KeyQueue> {
  private static final int MIN_CELLS = 4;

  /** Written only to bring this queue into a core's cache. */
  @SuppressWarnings("unused")
  private int prefetched;

  final @Nullable Object key;
  final int hash;
  final int limit;

  /** Its length is a power of two. */
  private @Nullable LaneTask @Nullable [] cells;

  private int head;
  private int tail;

  /** How many tasks it has, and how many of those are QUEUED. */
  int size;

  int queued;
  @Nullable LaneTask firstBlocked;
  int running;

  /** How many of its tasks its own limit would let start. */
  int eligible;

  /** Whether it is in its lane's list of turns. */
  boolean listed;

  /** How many tasks have left it. */
  long departures;

  @Nullable QueueDelay delay;

  // Used by the KeyTable.
  @Nullable KeyQueue nextInBucket;
  long serial;
  boolean removed;

  KeyQueue(@Nullable Object key, int hash, int limit) {
    this.key = key;
    this.hash = hash;
    this.limit = limit;
  }

  private @Nullable LaneTask at(int position) {
    return cells == null ? null : cells[position & (cells.length - 1)];
  }

  boolean contains(LaneTask task) {
    return at(task.position) == task;
  }

  @Nullable LaneTask first() {
    return at(head);
  }

  /** Returns the task behind one that is in this queue, if any. */
  @Nullable LaneTask after(LaneTask task) {
    LaneTask next = null;
    for (int position = task.position + 1; next == null && position != tail; position++) {
      next = at(position);
    }
    return next;
  }

  /** Brings this queue, and the futures of up to so many tasks, into the calling core's cache. */
  void prefetch(int tasks) {
    prefetched = tasks;
    for (int i = Math.min(tasks, size) - 1; i >= 0; i--) {
      LaneTask task = at(head + i);
      if (task != null && task.entry.future != null) {
        task.entry.future.prefetch();
      }
    }
  }

  /** Makes room for one {@link #add}. If it throws, nothing has changed. */
  void reserve() {
    if (cells == null) {
      cells = new LaneTask[MIN_CELLS];
    } else if (tail - head == cells.length || size < cells.length / 16) {
      resize(cells, MIN_CELLS * Integer.highestOneBit(Math.max(size, 1)));
    }
  }

  /** Moves the tasks to new cells, and closes the gaps that removals have left. */
  private void resize(@Nullable LaneTask[] old, int length) {
    @Nullable LaneTask[] resized = new LaneTask[length];
    int to = head;
    for (int from = head; from != tail; from++) {
      LaneTask task = old[from & (old.length - 1)];
      if (task != null) {
        if (to != from) {
          task.position = to;
        }
        resized[to++ & (length - 1)] = task;
      }
    }
    cells = resized;
    tail = to;
  }

  @SuppressWarnings("NullAway") // The caller has reserved a cell.
  void add(LaneTask task) {
    task.position = tail++;
    cells[task.position & (cells.length - 1)] = task;
    size++;
  }

  @SuppressWarnings("NullAway") // The task is in its cell.
  void remove(LaneTask task) {
    if (--size == 0) {
      cells = null;
      head = tail;
      return;
    }
    int mask = cells.length - 1;
    cells[task.position & mask] = null;
    if (task.position == head) {
      do {
        head++;
      } while (cells[head & mask] == null);
    }
  }
}
