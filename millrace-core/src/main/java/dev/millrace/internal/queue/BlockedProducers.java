package dev.millrace.internal.queue;

import dev.millrace.internal.support.IntrusiveList;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The producers that wait for room, in order of arrival.
 *
 * <p>A producer is WAITING, and then either ADMITTED or ABORTED. Whoever makes room stores the
 * first producer's element for it, so the room cannot be lost while that producer wakes up. This
 * object's monitor guards the list and every change of state. Nothing here allocates.
 */
final class BlockedProducers {
  private final IntrusiveList<Producer> producers = new IntrusiveList<>();

  /** The length of the list. Written under the monitor. */
  private volatile int count;

  /** One wait of one thread. */
  static final class Producer extends IntrusiveList.Node<Producer> {
    final Object element;
    final Object prepared;
    final @Nullable Locator locator;
    private final Thread thread = Thread.currentThread();

    /** Cleared under the monitor, when the producer leaves the list. */
    volatile boolean waiting = true;

    /** Published by the write to {@code waiting}. */
    boolean admitted;

    Producer(Object element, Object prepared, @Nullable Locator locator) {
      this.element = element;
      this.prepared = prepared;
      this.locator = locator;
    }
  }

  int count() {
    return count;
  }

  synchronized boolean contains(Thread thread) {
    Producer producer = producers.first();
    while (producer != null && producer.thread != thread) {
      producer = producer.next();
    }
    return producer != null;
  }

  /** Returns the producer that has waited longest. The caller holds the monitor. */
  @Nullable Producer first() {
    return producers.first();
  }

  /** Adds the calling producer, which must check for room again before it parks. */
  synchronized void add(Producer producer) {
    producers.addLast(producer);
    // A volatile write, paired with the read that follows every release of room. Without it a
    // consumer could miss this producer while the producer misses the room.
    count++;
  }

  /** Removes and wakes a producer, unless its wait has ended already. */
  synchronized void endWait(Producer producer, boolean admitted) {
    if (producer.waiting) {
      producers.remove(producer);
      count--;
      assert (count == 0) == (producers.first() == null) : "count differs from the list";
      producer.admitted = admitted;
      producer.waiting = false;
      if (producer.thread != Thread.currentThread()) {
        LockSupport.unpark(producer.thread);
      }
    }
  }

  /** Wakes every producer without storing its element. */
  synchronized void abortAll() {
    for (Producer producer = first(); producer != null; producer = first()) {
      endWait(producer, false);
    }
  }
}
