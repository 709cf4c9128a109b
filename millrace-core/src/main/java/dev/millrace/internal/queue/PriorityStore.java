package dev.millrace.internal.queue;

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
 * <p>There is one line of elements for each priority in use, so the cost of an operation grows with
 * the number of priorities and not with the length. This object's monitor guards the lines. Adding
 * allocates before it changes anything, and removing does not allocate.
 */
final class PriorityStore implements Store {
  private final ToIntFunction<Object> priorityOf;
  private final TreeMap<Integer, Line> lines = new TreeMap<>(Comparator.reverseOrder());

  /** Written under the monitor. */
  private volatile long turns;

  /**
   * Written under the monitor. It is volatile because the wake-up handshake needs the write in
   * append() to be ordered before the producer's look for sleepers, and an unlock is too weak.
   */
  private volatile @Nullable Object first;

  /** An element's place in a line. The same element can be queued twice. */
  private static final class Ranked {
    Object element;
    final Integer priority;

    /** Null unless it is queued. */
    @Nullable Line line;

    @Nullable Ranked ahead;
    @Nullable Ranked behind;

    Ranked(Object element, Integer priority) {
      this.element = element;
      this.priority = priority;
    }
  }

  /** The elements of one priority. A line in the map is never empty. */
  private static final class Line {
    @Nullable Ranked head;
    @Nullable Ranked tail;
  }

  /** The line of the highest priority. */
  private @Nullable Line top;

  PriorityStore(ToIntFunction<Object> priorityOf) {
    this.priorityOf = priorityOf;
  }

  @Override
  public Object prepare(Object element) {
    return new Ranked(element, priorityOf.applyAsInt(element));
  }

  @Override
  public synchronized boolean append(Object prepared, long limit, @Nullable Locator locator) {
    if (turns >= limit) {
      return false;
    }
    Ranked ranked = (Ranked) prepared;
    if (locator != null) {
      locator.storedAt(ranked, 0);
    }
    Line line = lines.get(ranked.priority);
    if (line == null) {
      StackGuard.checkForSection(); // The map rebalances in many calls.
      line = new Line();
      lines.put(ranked.priority, line);
      top = lines.get(lines.firstKey());
    }
    // No calls from here on, so that nothing can come between these writes.
    ranked.line = line;
    ranked.ahead = line.tail;
    if (line.tail == null) {
      line.head = ranked;
    } else {
      line.tail.behind = ranked;
    }
    line.tail = ranked;
    turns++;
    first = top == null || top.head == null ? null : top.head.element;
    return true;
  }

  @Override
  public synchronized boolean pass(long limit) {
    if (turns >= limit) {
      return false;
    }
    turns++;
    return true;
  }

  @Override
  public long turns() {
    return turns;
  }

  @Override
  public synchronized @Nullable Object take() {
    Ranked ranked = top == null ? null : top.head;
    return ranked != null && remove(ranked.element, ranked, 0) ? ranked.element : null;
  }

  @Override
  public @Nullable Object peek() {
    return first;
  }

  @Override
  public synchronized boolean remove(Object element, Object container, int slot) {
    if (!(container instanceof Ranked ranked) || ranked.line == null || ranked.element != element) {
      return false;
    }
    Line line = ranked.line;
    if (ranked.ahead == null) {
      line.head = ranked.behind;
    } else {
      ranked.ahead.behind = ranked.behind;
    }
    if (ranked.behind == null) {
      line.tail = ranked.ahead;
    } else {
      ranked.behind.ahead = ranked.ahead;
    }
    ranked.line = null;
    ranked.ahead = null;
    ranked.behind = null;
    if (line.head == null) {
      lines.remove(ranked.priority);
      top = lines.isEmpty() ? null : lines.get(lines.firstKey());
    }
    first = top == null || top.head == null ? null : top.head.element;
    return true;
  }

  @Override
  public synchronized boolean replace(
      Object element, Object replacement, Object container, int slot) {
    Ranked ranked = (Ranked) container;
    if (ranked.line == null || ranked.element != element) {
      return false;
    }
    ranked.element = replacement;
    first = top == null || top.head == null ? null : top.head.element;
    return true;
  }

  @Override
  public synchronized Iterator<Position> positions() {
    List<Position> snapshot = new ArrayList<>();
    for (Line line : lines.values()) {
      for (Ranked ranked = line.head; ranked != null; ranked = ranked.behind) {
        snapshot.add(new Position(ranked.element, ranked, 0));
      }
    }
    snapshot.removeIf(position -> position.element() instanceof Reservation);
    return snapshot.iterator();
  }
}
