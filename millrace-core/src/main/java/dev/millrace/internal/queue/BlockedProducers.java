package dev.millrace.internal.queue;

import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The producers that wait for room, in order of arrival.
 *
 * <p>A producer is WAITING, and then either ADMITTED or DISMISSED. Whoever makes room stores the
 * first producer's element for it, so the room cannot be lost while that producer wakes up. This
 * object's monitor guards the line and every change of state. Nothing here allocates.
 */
final class BlockedProducers {
  private @Nullable Producer first;
  private @Nullable Producer last;
  private int count;

  /** Whether the line has anybody in it. Written under the monitor. */
  private volatile boolean anyWaiting;

  /** One producer's stay in the line. */
  static final class Producer {
    final Object element;
    final Object prepared;
    final @Nullable Locator locator;
    private final Thread thread = Thread.currentThread();
    private @Nullable Producer ahead;
    private @Nullable Producer behind;
    private volatile boolean waiting = true;

    /** Published by the write to {@code waiting}. */
    private boolean admitted;

    Producer(Object element, Object prepared, @Nullable Locator locator) {
      this.element = element;
      this.prepared = prepared;
      this.locator = locator;
    }

    boolean isWaiting() {
      return waiting;
    }

    boolean wasAdmitted() {
      return !waiting && admitted;
    }
  }

  boolean anyWaiting() {
    return anyWaiting;
  }

  synchronized boolean contains(Thread thread) {
    Producer producer = last;
    while (producer != null && producer.thread != thread) {
      producer = producer.ahead;
    }
    return producer != null;
  }

  synchronized int count() {
    return count;
  }

  /** Joins the line. The caller must look for room again before it parks. */
  synchronized void enlist(Producer producer) {
    producer.ahead = last;
    if (last == null) {
      first = producer;
    } else {
      last.behind = producer;
    }
    last = producer;
    count++;
    // A volatile write, paired with the read that follows every release of room. Without it a
    // consumer could miss this producer while the producer misses the room.
    anyWaiting = true;
  }

  /** Leaves the line if still in it. */
  void leave(Producer producer) {
    if (producer.isWaiting()) {
      synchronized (this) {
        if (producer.isWaiting()) {
          settle(producer, false);
        }
      }
    }
  }

  /** Admits the first producer if {@code accept} takes its element; returns it, or null. */
  synchronized @Nullable Producer admitFirst(Predicate<Producer> accept) {
    Producer producer = first;
    if (producer == null || !accept.test(producer)) {
      return null;
    }
    settle(producer, true);
    return producer;
  }

  /** Sends everybody away empty-handed. */
  synchronized void dismissAll() {
    while (first != null) {
      settle(first, false);
    }
  }

  private void settle(Producer producer, boolean admitted) {
    if (producer.ahead == null) {
      first = producer.behind;
    } else {
      producer.ahead.behind = producer.behind;
    }
    if (producer.behind == null) {
      last = producer.ahead;
    } else {
      producer.behind.ahead = producer.ahead;
    }
    count--;
    anyWaiting = first != null;
    producer.admitted = admitted;
    producer.waiting = false;
    if (producer.thread != Thread.currentThread()) {
      LockSupport.unpark(producer.thread);
    }
  }
}
