package dev.millrace.internal.queue;

import dev.millrace.internal.support.IntrusiveList;
import dev.millrace.internal.support.StackGuard;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A store that gives out the highest priority first, and equal priorities in order of arrival.
 *
 * <p>It is a bucket queue: one FIFO list for each priority in use, so the cost of an operation
 * grows with the number of priorities and not with the length. This object's monitor guards the
 * lists. Adding allocates before it changes anything, and removing does not allocate.
 */
final class PriorityStore implements Store {
  private final ToIntFunction<Object> priorityOf;

  /** Highest priority first. No list in the map is empty. */
  private final TreeMap<Integer, IntrusiveList<Entry>> lists =
      new TreeMap<>(Comparator.reverseOrder());

  /** Written under the monitor. */
  private volatile long producerIndex;

  /**
   * The head of the first list. Written under the monitor. It is volatile because the write in
   * append() must precede the producer's check for parked consumers, and an unlock is too weak.
   */
  private volatile @Nullable Entry first;

  /** An element's place in a list. The same element can be queued twice. */
  private static final class Entry extends IntrusiveList.Node<Entry> {
    /** Read without the monitor by peek(), for which a reservation is as good as its element. */
    Object element;

    final Integer priority;

    /** Null unless it is queued. */
    @Nullable IntrusiveList<Entry> list;

    Entry(Object element, Integer priority) {
      this.element = element;
      this.priority = priority;
    }
  }

  PriorityStore(ToIntFunction<Object> priorityOf) {
    this.priorityOf = priorityOf;
  }

  @Override
  public Object prepare(Object element) {
    return new Entry(element, priorityOf.applyAsInt(element));
  }

  @Override
  public synchronized boolean append(Object prepared, long limit, @Nullable Locator locator) {
    if (producerIndex >= limit) {
      return false;
    }
    Entry entry = (Entry) prepared;
    if (locator != null) {
      locator.storedAt(entry, 0);
    }
    Entry head = first;
    Entry newHead = head == null || entry.priority > head.priority ? entry : head;
    IntrusiveList<Entry> list = lists.get(entry.priority);
    if (list == null) {
      StackGuard.checkForSection(); // The map rebalances in many calls.
      list = new IntrusiveList<>();
      lists.put(entry.priority, list);
    }
    list.addLast(entry);
    // No calls from here on, so that a stack overflow cannot come between these writes.
    entry.list = list;
    producerIndex++;
    first = newHead;
    return true;
  }

  @Override
  public synchronized boolean skip(long limit) {
    if (producerIndex >= limit) {
      return false;
    }
    producerIndex++;
    return true;
  }

  @Override
  public long producerIndex() {
    return producerIndex;
  }

  @Override
  public synchronized @Nullable Object take() {
    Entry head = first;
    return head != null && remove(head.element, head, 0) ? head.element : null;
  }

  @Override
  public @Nullable Object peek() {
    Entry head = first;
    return head == null ? null : head.element;
  }

  @Override
  public synchronized boolean remove(Object element, @Nullable Object container, int slot) {
    if (!(container instanceof Entry entry) || entry.list == null || entry.element != element) {
      return false;
    }
    IntrusiveList<Entry> list = entry.list;
    list.remove(entry);
    entry.list = null;
    if (list.first() == null) {
      lists.remove(entry.priority);
      list = lists.isEmpty() ? null : lists.get(lists.firstKey());
    }
    if (entry == first) {
      first = list == null ? null : list.first();
    }
    return true;
  }

  @Override
  public synchronized boolean replace(
      Object element, Object replacement, Object container, int slot) {
    Entry entry = (Entry) container;
    if (entry.list == null || entry.element != element) {
      return false;
    }
    entry.element = replacement;
    return true;
  }

  @Override
  public synchronized Iterator<Position> positions() {
    List<Position> snapshot = new ArrayList<>();
    for (IntrusiveList<Entry> list : lists.values()) {
      for (Entry entry = list.first(); entry != null; entry = entry.next()) {
        if (!(entry.element instanceof Reservation)) {
          snapshot.add(new Position(entry.element, entry, 0));
        }
      }
    }
    return snapshot.iterator();
  }
}
