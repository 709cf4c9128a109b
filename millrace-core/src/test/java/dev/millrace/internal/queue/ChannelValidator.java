package dev.millrace.internal.queue;

import static dev.millrace.internal.queue.Segment.TOMBSTONE;
import static dev.millrace.testing.Internals.check;
import static dev.millrace.testing.Internals.nodesOf;
import static dev.millrace.testing.Internals.read;

import dev.millrace.internal.queue.BlockedProducers.Producer;
import dev.millrace.internal.queue.IdleConsumers.Waiter;
import dev.millrace.internal.support.IntrusiveList;
import dev.millrace.internal.support.PaddedLong;
import java.util.ArrayList;
import java.util.List;

/** Checks the invariants of a {@link Channel} and its store. It changes nothing. */
@SuppressWarnings("ReferenceEquality") // The invariants are about links.
public final class ChannelValidator {
  private ChannelValidator() {}

  /** Fails unless the channel is sound. Every thread that is inside it must be parked. */
  public static void validate(Channel channel) {
    Store store = read(channel, "store");
    List<Object> elements = new ArrayList<>();
    long producerIndex =
        store instanceof SegmentStore segments
            ? validateSegments(segments, elements)
            : validatePriorities((PriorityStore) store, elements);
    check(elements.stream().noneMatch(Reservation.class::isInstance), "no reservation is left");
    check(!(boolean) read(channel, "removing"), "no removal is in progress");

    long released = counter(channel, "released");
    check(counter(channel, "releasedCache") <= released, "the cache does not exceed released");
    long backlog = producerIndex - released;
    int parked = validateConsumers(read(channel, "idle"));
    check(backlog == elements.size() - parked, "the backlog is elements less parked consumers");
    check(parked == 0 || elements.isEmpty(), "no consumer is parked while an element is stored");

    BlockedProducers blocked = read(channel, "blocked");
    IntrusiveList<Producer> list = read(blocked, "producers");
    List<Producer> producers = nodesOf(list);
    check(blocked.count() == producers.size(), "the count of producers matches their list");
    check(producers.stream().allMatch(producer -> producer.waiting), "listed producers wait");
    check(producers.isEmpty() || backlog >= channel.capacity(), "no producer waits beside room");
  }

  /** Returns the number of parked consumers. */
  private static int validateConsumers(IdleConsumers idle) {
    IntrusiveList<Waiter> list = read(idle, "parked");
    List<Waiter> waiters = nodesOf(list);
    long counts = counter(idle, "counts");
    check((int) counts == 0, "no consumer is counted as searching");
    check(counts >> 32 == waiters.size(), "the parked count matches the stack");
    check(
        waiters.stream().noneMatch(waiter -> (boolean) read(waiter, "woken")),
        "no woken consumer is on the stack");
    return waiters.size();
  }

  /** Collects the elements, and returns the producer index. */
  private static long validateSegments(SegmentStore store, List<Object> elements) {
    long headHint = counter(store, "headHint");
    Segment tail = read(store, "tail");
    boolean tailSeen = false;
    long producerIndex = 0;
    Segment previous = null;
    for (Segment segment = read(store, "head"); segment != null; segment = segment.next) {
      check(previous == null || segment.base > previous.base, "segments are in order");
      // The head's link may be stale, if an unlinking raced with its arrival.
      check(previous == null || segment.previous == previous, "a segment links back");
      tailSeen |= segment == tail;
      producerIndex = segment.base;
      int tombstones = 0;
      for (int slot = 0; slot < segment.slots.length; slot++) {
        Object element = segment.get(slot);
        if (element == null) {
          check(segment.next == null, "only the last segment has free slots");
          continue;
        }
        check(producerIndex++ == segment.base + slot, "the free slots are a suffix");
        if (element == TOMBSTONE) {
          tombstones++;
        } else {
          check(segment.base + slot >= headHint, "no element is before the head hint");
          elements.add(element);
        }
      }
      check(segment.removed <= tombstones, "each removal left a tombstone");
      previous = segment;
    }
    check(tailSeen, "the tail is not behind the head");
    check(headHint <= producerIndex, "no free slot is before the head hint");
    check(counter(store, "tailHint") <= producerIndex, "no free slot is before the tail hint");
    return producerIndex;
  }

  /** Collects the elements, and returns the producer index. */
  private static <N extends IntrusiveList.Node<N>> long validatePriorities(
      PriorityStore store, List<Object> elements) {
    Comparable<Object>[] heap = read(store, "heap");
    int buckets = read(store, "buckets");
    N first = null;
    for (int i = 0; i < buckets; i++) {
      Object bucket = heap[i];
      IntrusiveList<N> list = read(bucket, "entries");
      check(list.first() != null, "no bucket is empty");
      check((int) read(bucket, "heapIndex") == i, "a bucket records its place in the heap");
      check(i == 0 || heap[(i - 1) / 2].compareTo(bucket) < 0, "a bucket follows its parent");
      first = first == null ? list.first() : first;
      for (N entry : nodesOf(list)) {
        check(read(entry, "bucket") == bucket, "an entry records its bucket");
        int priority = read(entry, "priority");
        check((int) read(bucket, "priority") == priority, "a bucket has one priority");
        elements.add(read(entry, "element"));
      }
    }
    Object[] open = read(store, "open");
    for (Object bucket : open) {
      check(
          bucket == null || heap[(int) read(bucket, "heapIndex")] == bucket,
          "an open bucket is in the heap");
    }
    check(read(store, "first") == first, "first is the head of the highest priority");
    return store.producerIndex();
  }

  private static long counter(Object owner, String name) {
    PaddedLong counter = read(owner, name);
    return counter.getVolatile();
  }
}
