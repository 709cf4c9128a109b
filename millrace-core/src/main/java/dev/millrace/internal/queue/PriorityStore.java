package dev.millrace.internal.queue;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A store that gives out the highest priority first, and equal priorities in order of arrival.
 *
 * <p>There is one line of elements for each priority in use, so the cost of an operation grows with
 * the number of priorities and not with the length. This object's monitor guards the lines.
 */
final class PriorityStore implements Store {
  private final ToIntFunction<Object> priorityOf;
  private final TreeMap<Integer, Set<Ranked>> lines = new TreeMap<>(Comparator.reverseOrder());

  /** Written under the monitor. */
  private volatile long turns;

  /**
   * Written under the monitor. It is volatile because the wake-up handshake needs the write in
   * append() to be ordered before the producer's look for sleepers, and an unlock is too weak.
   */
  private volatile @Nullable Object first;

  /** Compared by identity, so the same element can be queued twice. */
  private static final class Ranked {
    Object element;
    final int priority;

    Ranked(Object element, int priority) {
      this.element = element;
      this.priority = priority;
    }
  }

  PriorityStore(ToIntFunction<Object> priorityOf) {
    this.priorityOf = priorityOf;
  }

  @Override
  public Object prepare(Object element) {
    return new Ranked(element, priorityOf.applyAsInt(element));
  }

  @Override
  public synchronized boolean append(Object prepared, long limit, @Nullable Locator locator) {
    if (!pass(limit)) {
      return false;
    }
    Ranked ranked = (Ranked) prepared;
    if (locator != null) {
      locator.storedAt(ranked, 0);
    }
    lines.computeIfAbsent(ranked.priority, unused -> new LinkedHashSet<>()).add(ranked);
    publishFirst();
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
    Ranked ranked = firstRanked();
    return ranked != null && remove(ranked.element, ranked, 0) ? ranked.element : null;
  }

  @Override
  public @Nullable Object peek() {
    return first;
  }

  @Override
  public synchronized boolean remove(Object element, Object container, int slot) {
    if (!(container instanceof Ranked ranked) || ranked.element != element) {
      return false;
    }
    Set<Ranked> line = lines.get(ranked.priority);
    if (line == null || !line.remove(ranked)) {
      return false;
    }
    if (line.isEmpty()) {
      lines.remove(ranked.priority);
    }
    publishFirst();
    return true;
  }

  @Override
  public synchronized boolean replace(
      Object element, Object replacement, Object container, int slot) {
    Ranked ranked = (Ranked) container;
    Set<Ranked> line = lines.get(ranked.priority);
    if (line == null || !line.contains(ranked) || ranked.element != element) {
      return false;
    }
    ranked.element = replacement;
    publishFirst();
    return true;
  }

  @Override
  public synchronized Iterator<Position> positions() {
    List<Position> snapshot = new ArrayList<>();
    for (Set<Ranked> line : lines.values()) {
      line.forEach(ranked -> snapshot.add(new Position(ranked.element, ranked, 0)));
    }
    snapshot.removeIf(position -> position.element() instanceof Reservation);
    return snapshot.iterator();
  }

  private void publishFirst() {
    Ranked ranked = firstRanked();
    first = ranked == null ? null : ranked.element;
  }

  private @Nullable Ranked firstRanked() {
    Map.Entry<Integer, Set<Ranked>> line = lines.firstEntry();
    return line == null ? null : line.getValue().iterator().next();
  }
}
