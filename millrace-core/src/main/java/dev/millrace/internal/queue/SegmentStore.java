package dev.millrace.internal.queue;

import static dev.millrace.internal.queue.Segment.TOMBSTONE;

import dev.millrace.internal.support.PaddedLong;
import dev.millrace.internal.wait.Backoff;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A lock-free FIFO store: a Michael-Scott queue whose nodes are arrays.
 *
 * <p>A producer puts its element into the first null slot, and a consumer replaces the first
 * element with a tombstone. Each is one compare-and-set (CAS) on the slot itself. Nothing is
 * claimed first and filled later, so a thread that is preempted anywhere blocks nobody.
 *
 * <p>Invariants: the null slots are a suffix of the last segment; all slots before {@code headHint}
 * are tombstones and all before {@code tailHint} are not null; {@code head} never passes {@code
 * tail}. The hints only shorten the search. A slow thread may set one back, which costs the next
 * thread a scan of at most one segment. They need no ordering: what a hint says stays true for
 * ever, and every decision rests on a volatile access to a slot.
 */
final class SegmentStore implements Store {
  /** Loaded now, since a failed CAS may come when the heap is full. */
  @SuppressWarnings("unused")
  private static final Class<?> PRELOADED = Backoff.class;

  private static final AtomicReferenceFieldUpdater<SegmentStore, Segment> HEAD =
      AtomicReferenceFieldUpdater.newUpdater(SegmentStore.class, Segment.class, "head");
  private static final AtomicReferenceFieldUpdater<SegmentStore, Segment> TAIL =
      AtomicReferenceFieldUpdater.newUpdater(SegmentStore.class, Segment.class, "tail");

  private volatile Segment head;
  private volatile Segment tail;

  /** Written by consumers. */
  private final PaddedLong headHint;

  /** Written by producers. */
  private final PaddedLong tailHint = new PaddedLong();

  SegmentStore(int segmentLength, PaddedLong headHint) {
    this.headHint = headHint;
    Segment first = new Segment(0, segmentLength, null);
    head = first;
    tail = first;
  }

  @Override
  public Object prepare(Object element) {
    return element;
  }

  @Override
  public boolean append(Object element, long limit, @Nullable Locator locator) {
    long index = tailHint.getOpaque();
    Segment segment = tail;
    boolean hintHolds = index < limit && segment.getPlain(index) == null;
    return (hintHolds && putAt(segment, index, element, locator))
        || searchAndAppend(element, limit, locator);
  }

  private boolean searchAndAppend(Object element, long limit, @Nullable Locator locator) {
    while (true) {
      Segment segment = tail;
      int slot = firstFree(segment);
      long index = segment.base + slot;
      if (index >= limit) {
        return false;
      }
      if (slot == segment.slots.length) {
        moveTailPast(segment);
      } else if (putAt(segment, index, element, locator)) {
        return true;
      }
    }
  }

  /** The CAS succeeds only while this is the first free slot, so a limit holds exactly. */
  private boolean putAt(Segment segment, long index, Object element, @Nullable Locator locator) {
    PaddedLong hint = tailHint;
    int slot = (int) (index - segment.base);
    if (locator != null) {
      locator.storedAt(segment, slot);
    }
    if (segment.compareAndSet(slot, null, element)) {
      moveHint(hint, index + 1);
      return true;
    }
    Backoff.whileAdvancing(hint, Backoff.PRODUCER_NANOS);
    return false;
  }

  /** Never throws: the CAS has succeeded, and the caller must be told so. */
  private static void moveHint(PaddedLong hint, long index) {
    try {
      hint.setOpaque(index);
    } catch (StackOverflowError e) {
      // The next thread scans one more slot.
    }
  }

  private int firstFree(Segment segment) {
    int slot = segment.slotFor(tailHint.getOpaque());
    while (slot < segment.slots.length && segment.get(slot) != null) {
      slot++;
    }
    return slot;
  }

  @Override
  public boolean skip(long limit) {
    return append(TOMBSTONE, limit, null);
  }

  @Override
  public long producerIndex() {
    while (true) {
      Segment segment = tail;
      int slot = firstFree(segment);
      if (slot < segment.slots.length || segment.next == null) {
        return segment.base + slot;
      }
      moveTailPast(segment);
    }
  }

  @Override
  public @Nullable Object take() {
    long index = headHint.getOpaque();
    Segment segment = head;
    Object element = segment.getPlain(index);
    return element != null && element != TOMBSTONE && takeAt(segment, index, element)
        ? element
        : first(true);
  }

  private boolean takeAt(Segment segment, long index, Object element) {
    PaddedLong hint = headHint;
    if (segment.compareAndSet((int) (index - segment.base), element, TOMBSTONE)) {
      moveHint(hint, index + 1);
      return true;
    }
    Backoff.whileAdvancing(hint, Backoff.CONSUMER_NANOS);
    return false;
  }

  /** Returns whether the store is likely to be long, and reads no line that others often write. */
  boolean spansSegments() {
    return head != tail;
  }

  @Override
  public @Nullable Object peek() {
    return first(false);
  }

  private @Nullable Object first(boolean remove) {
    while (true) {
      Segment segment = head;
      int start = segment.slotFor(headHint.getOpaque());
      int slot = start;
      Object element = TOMBSTONE;
      for (; slot < segment.slots.length; slot++) {
        element = segment.get(slot);
        if (element != TOMBSTONE) {
          break;
        }
      }
      if (element == TOMBSTONE) {
        if (!moveHeadPast(segment)) {
          return null;
        }
      } else if (element == null || !remove) {
        if (slot > start) {
          headHint.setOpaque(segment.base + slot);
        }
        return element;
      } else if (takeAt(segment, segment.base + slot, element)) {
        return element;
      }
    }
  }

  @Override
  public boolean remove(Object element, @Nullable Object container, int slot) {
    if (!(container instanceof Segment segment)
        || !segment.compareAndSet(slot, element, TOMBSTONE)) {
      return false;
    }
    segment.removed++;
    assert segment.removed <= segment.slots.length : "a slot was emptied twice";
    if (segment.removed == segment.slots.length) {
      unlink(segment);
    }
    return true;
  }

  @Override
  public boolean replace(Object element, Object replacement, Object container, int slot) {
    return ((Segment) container).compareAndSet(slot, element, replacement);
  }

  /** Drops a segment of removed elements, since blocked consumers might never reach it. */
  private void unlink(Segment segment) {
    try {
      moveTailPast(segment);
    } catch (OutOfMemoryError e) {
      return; // The removal stands, and the head drops this segment when it arrives.
    }
    Segment previous = segment.previous;
    Segment next = Objects.requireNonNull(segment.next);
    // If the CAS fails, the head has arrived and drops the segment by itself. The segment keeps
    // its own link for any thread that is still traversing it.
    if (previous != null && next != segment && previous.compareAndSetNext(segment, next)) {
      next.previous = previous;
    }
  }

  /** Moves the tail on from a full segment, adding a new one if need be. */
  private void moveTailPast(Segment full) {
    if (full.next == null) {
      int length = full.slots.length;
      full.compareAndSetNext(null, new Segment(full.base + length, length, full));
    }
    TAIL.compareAndSet(this, full, full.next);
  }

  /** Moves the head on from a segment of tombstones; returns false if it is the last. */
  private boolean moveHeadPast(Segment consumed) {
    Segment next = consumed.next;
    if (next == null) {
      return false;
    }
    // The tail goes first, or it could be left on a segment that links to itself.
    TAIL.compareAndSet(this, consumed, next);
    if (HEAD.compareAndSet(this, consumed, next)) {
      consumed.next = consumed;
      next.previous = null;
    }
    return true;
  }

  @Override
  public Iterator<Position> positions() {
    return new Traversal();
  }

  private final class Traversal implements Iterator<Position> {
    private Segment segment = head;
    private int slot = segment.slotFor(headHint.getOpaque());
    private @Nullable Position upcoming = find();

    @Override
    public boolean hasNext() {
      return upcoming != null;
    }

    @Override
    public Position next() {
      Position position = upcoming;
      if (position == null) {
        throw new NoSuchElementException();
      }
      upcoming = find();
      return position;
    }

    private @Nullable Position find() {
      while (true) {
        while (slot < segment.slots.length) {
          Object element = segment.get(slot++);
          if (element == null) {
            return null;
          }
          if (element != TOMBSTONE && !(element instanceof Reservation)) {
            return new Position(element, segment, slot - 1);
          }
        }
        Segment next = segment.next;
        if (next == null) {
          return null;
        }
        segment = next == segment ? head : next;
        slot = 0;
      }
    }
  }
}
