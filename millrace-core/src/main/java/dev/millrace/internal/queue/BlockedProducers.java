package dev.millrace.internal.queue;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The producers that wait for room, in order of arrival.
 *
 * <p>A producer is WAITING, and then either ADMITTED or DISMISSED. Whoever makes room stores the
 * first producer's element for it, so the room cannot be lost while that producer wakes up. This
 * object's monitor guards the line and every change of state.
 */
final class BlockedProducers {
  private final Map<Thread, Producer> line = new LinkedHashMap<>();

  /** Whether the line has anybody in it. Written under the monitor. */
  private volatile boolean anyWaiting;

  private enum State {
    WAITING,
    ADMITTED,
    DISMISSED
  }

  /** One producer's stay in the line. */
  static final class Producer {
    final Object element;
    final Object prepared;
    final @Nullable Locator locator;
    private final Thread thread = Thread.currentThread();
    private volatile State state = State.WAITING;

    Producer(Object element, Object prepared, @Nullable Locator locator) {
      this.element = element;
      this.prepared = prepared;
      this.locator = locator;
    }

    boolean isWaiting() {
      return state == State.WAITING;
    }
  }

  boolean anyWaiting() {
    return anyWaiting;
  }

  synchronized boolean contains(Thread thread) {
    return line.containsKey(thread);
  }

  synchronized int count() {
    return line.size();
  }

  /** Joins the line. The caller must look for room again before it parks. */
  synchronized void enlist(Producer producer) {
    line.put(producer.thread, producer);
    // A volatile write, paired with the read that follows every release of room. Without it a
    // consumer could miss this producer while the producer misses the room.
    anyWaiting = true;
  }

  /** Leaves the line if still in it. Returns whether the producer's element was accepted. */
  boolean leave(Producer producer) {
    if (producer.isWaiting()) {
      synchronized (this) {
        if (producer.isWaiting()) {
          settle(producer, State.DISMISSED);
        }
      }
    }
    return producer.state == State.ADMITTED;
  }

  /** Admits the first producer if {@code accept} takes its element; returns it, or null. */
  synchronized @Nullable Producer admitFirst(Predicate<Producer> accept) {
    Producer first = line.isEmpty() ? null : line.values().iterator().next();
    if (first == null || !accept.test(first)) {
      return null;
    }
    settle(first, State.ADMITTED);
    return first;
  }

  /** Sends everybody away empty-handed. */
  synchronized void dismissAll() {
    while (!line.isEmpty()) {
      settle(line.values().iterator().next(), State.DISMISSED);
    }
  }

  private void settle(Producer producer, State outcome) {
    line.remove(producer.thread);
    anyWaiting = !line.isEmpty();
    producer.state = outcome;
    if (producer.thread != Thread.currentThread()) {
      LockSupport.unpark(producer.thread);
    }
  }
}
