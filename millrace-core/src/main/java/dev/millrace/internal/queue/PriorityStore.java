package dev.millrace.internal.queue;

import dev.millrace.internal.support.IntrusiveList;
import dev.millrace.internal.wait.BackoffLock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A store that gives out the highest priority first, and equal priorities in order of arrival.
 *
 * <p>It is a binary heap of <em>buckets</em>, each a FIFO list of one priority. A small table,
 * indexed by a hash of the priority, holds the buckets that are open for more elements. A bucket
 * that loses its place there is closed for good, and precedes the later buckets of its priority. So
 * a few priorities take constant time, and any number of them logarithmic time.
 *
 * <p>The lock guards the heap, the table and the lists. No bucket in the heap or the table is
 * empty. Adding allocates before it changes anything, and removing does not allocate.
 */
final class PriorityStore implements Store {
  private static final int TABLE_BITS = 8;
  private static final int MIN_HEAP_LENGTH = 64;

  /** 2^32 divided by the golden ratio, which spreads evenly spaced priorities over the table. */
  private static final int HASH_MULTIPLIER = 0x9E3779B9;

  /** While the clock is read this often, a few appends may share a reading. */
  private static final long BURST_NANOS = 20_000;

  private static final int SHARED_READINGS = 15;

  private final ToIntFunction<Object> priorityOf;
  private final BackoffLock lock = new BackoffLock();
  private final @Nullable Bucket[] open = new Bucket[1 << TABLE_BITS];
  private Bucket[] heap = new Bucket[MIN_HEAP_LENGTH];
  private int buckets;
  private long lastReading;
  private int readingsToShare;

  /** Written under the lock. */
  private volatile long producerIndex;

  /**
   * The head of the first bucket. Written under the lock. It is volatile because the write in
   * append() must precede the producer's check for parked consumers.
   */
  private volatile @Nullable Entry first;

  /** An element's place in a bucket. The same element can be queued twice. */
  static final class Entry extends IntrusiveList.Node<Entry> {
    /** Written under the lock, when it is appended. */
    long arrival;

    private final int priority;

    /** Read without the lock by peek(), for which a reservation is as good as its element. */
    private Object element;

    /** Null unless it is queued. */
    private @Nullable Bucket bucket;

    private Entry(Object element, int priority) {
      this.element = element;
      this.priority = priority;
    }
  }

  private static final class Bucket implements Comparable<Bucket> {
    final IntrusiveList<Entry> entries = new IntrusiveList<>();
    final int priority;

    /** The producer index of its first element. */
    final long openedAt;

    int heapIndex;

    Bucket(int priority, long openedAt) {
      this.priority = priority;
      this.openedAt = openedAt;
    }

    @Override
    public int compareTo(Bucket other) {
      return priority != other.priority
          ? Integer.compare(other.priority, priority)
          : Long.compare(openedAt, other.openedAt);
    }
  }

  PriorityStore(ToIntFunction<Object> priorityOf) {
    this.priorityOf = priorityOf;
    Arrays.sort(heap, 0, 0); // Initializes the classes that positions() may need on a full stack.
  }

  @Override
  public Object prepare(Object element) {
    return new Entry(element, priorityOf.applyAsInt(element));
  }

  @Override
  public boolean append(Object prepared, long limit, @Nullable Locator locator) {
    Entry entry = (Entry) prepared;
    lock.lock();
    try {
      long index = producerIndex;
      if (index >= limit) {
        return false;
      }
      if (locator != null) {
        locator.storedAt(entry, 0);
      }
      Entry head = first;
      int slot = tableSlot(entry.priority);
      Bucket bucket = open[slot];
      if (bucket != null && bucket.priority == entry.priority) {
        entry.arrival = readingsToShare-- > 0 ? lastReading : readClock();
        bucket.entries.addLast(entry);
      } else {
        entry.arrival = readClock();
        bucket = new Bucket(entry.priority, index);
        bucket.entries.addLast(entry);
        addToHeap(bucket);
        open[slot] = bucket;
      }
      // No calls from here on, so that a stack overflow cannot come between these writes.
      entry.bucket = bucket;
      producerIndex = index + 1;
      if (head == null || entry.priority > head.priority) {
        first = entry;
      }
      return true;
    } finally {
      lock.held = 0;
    }
  }

  /**
   * Reading the clock would be a quarter of a tiny task's cost. An entry that shares a reading
   * joins a bucket that has not been empty since then.
   */
  private long readClock() {
    long now = System.nanoTime();
    readingsToShare = now - lastReading < BURST_NANOS ? SHARED_READINGS : 0;
    lastReading = now;
    return now;
  }

  private static int tableSlot(int priority) {
    return (priority * HASH_MULTIPLIER) >>> (Integer.SIZE - TABLE_BITS);
  }

  private void addToHeap(Bucket bucket) {
    if (buckets == heap.length || (buckets == 0 && heap.length > MIN_HEAP_LENGTH)) {
      heap = Arrays.copyOf(heap, Math.max(2 * buckets, MIN_HEAP_LENGTH));
    }
    siftUp(bucket, buckets);
    buckets++;
  }

  /** Puts a bucket at or above a free place. It makes all its calls before its first write. */
  private void siftUp(Bucket bucket, int free) {
    int target = free;
    while (target > 0 && bucket.compareTo(heap[(target - 1) / 2]) < 0) {
      target = (target - 1) / 2;
    }
    for (int index = free; index > target; index = (index - 1) / 2) {
      heap[index] = heap[(index - 1) / 2];
      heap[index].heapIndex = index;
    }
    heap[target] = bucket;
    bucket.heapIndex = target;
  }

  /** Moves the bucket's place down to a leaf, and fills it from there with the last bucket. */
  @SuppressWarnings("NullAway") // The places beyond the last bucket are never read.
  private void removeFromHeap(Bucket bucket) {
    Bucket last = heap[--buckets];
    heap[buckets] = null;
    if (last == bucket) {
      return;
    }
    int free = bucket.heapIndex;
    for (int child = 2 * free + 1; child < buckets; child = 2 * free + 1) {
      if (child + 1 < buckets && heap[child + 1].compareTo(heap[child]) < 0) {
        child++;
      }
      heap[free] = heap[child];
      heap[free].heapIndex = free;
      free = child;
    }
    siftUp(last, free);
  }

  @Override
  public boolean skip(long limit) {
    lock.lock();
    try {
      long index = producerIndex;
      if (index >= limit) {
        return false;
      }
      producerIndex = index + 1;
      return true;
    } finally {
      lock.held = 0;
    }
  }

  @Override
  public long producerIndex() {
    return producerIndex;
  }

  @Override
  public @Nullable Object take() {
    if (first == null) {
      return null;
    }
    lock.lockAsConsumer(0); // A store knows no capacity, so its back-off is the shortest.
    try {
      Entry head = first;
      return head != null && tryUnlink(head, head.element) ? head.element : null;
    } finally {
      lock.held = 0;
    }
  }

  @Override
  public @Nullable Object peek() {
    Entry head = first;
    return head == null ? null : head.element;
  }

  @Override
  public boolean remove(Object element, @Nullable Object container, int slot) {
    lock.lock();
    try {
      return container instanceof Entry entry && tryUnlink(entry, element);
    } finally {
      lock.held = 0;
    }
  }

  private boolean tryUnlink(Entry entry, Object element) {
    Bucket bucket = entry.bucket;
    if (bucket == null || entry.element != element) {
      return false;
    }
    bucket.entries.remove(entry);
    entry.bucket = null;
    if (bucket.entries.first() == null) {
      removeFromHeap(bucket);
      int slot = tableSlot(bucket.priority);
      if (open[slot] == bucket) {
        open[slot] = null;
      }
    }
    if (entry == first) {
      first = buckets == 0 ? null : heap[0].entries.first();
    }
    return true;
  }

  @Override
  public boolean replace(Object element, Object replacement, Object container, int slot) {
    Entry entry = (Entry) container;
    lock.lock();
    try {
      if (entry.bucket == null || entry.element != element) {
        return false;
      }
      entry.element = replacement;
      return true;
    } finally {
      lock.held = 0;
    }
  }

  @Override
  public Iterator<Position> positions() {
    List<Position> snapshot = new ArrayList<>();
    synchronized (lock) {
      lock.lockInMonitor();
      try {
        Bucket[] inOrder = Arrays.copyOf(heap, buckets);
        Arrays.sort(inOrder);
        for (Bucket bucket : inOrder) {
          for (Entry entry = bucket.entries.first(); entry != null; entry = entry.next()) {
            if (!(entry.element instanceof Reservation)) {
              snapshot.add(new Position(entry.element, entry, 0));
            }
          }
        }
      } finally {
        lock.held = 0;
      }
    }
    return snapshot.iterator();
  }
}
