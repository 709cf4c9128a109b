package dev.millrace.internal.queue;

import static dev.millrace.internal.queue.Segment.GONE;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A lock-free FIFO store over linked arrays.
 *
 * <p>A producer swaps its element into the first null slot, and a consumer swaps the first element
 * for GONE. Each is one compare-and-set on the slot itself. Nothing is claimed first and filled
 * later, so a thread that is preempted anywhere holds nobody up.
 *
 * <p>Invariants: the null slots are a suffix of the last segment; all slots before {@code headHint}
 * are GONE and all before {@code tailHint} are not null; {@code head} never passes {@code tail}.
 * The hints only shorten the search. A slow thread may set one back, which costs the next thread a
 * scan of at most one segment. They need no ordering: what a hint says stays true for ever, and
 * every decision rests on a volatile access to a slot.
 */
final class SegmentStore implements Store {
  /** The longest that a thread stands back after a lost race. A producer has a caller waiting. */
  private static final long PRODUCER_PATIENCE_NANOS = 30_000;

  private static final long CONSUMER_PATIENCE_NANOS = 120_000;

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
    long turn = tailHint.getOpaque();
    Segment segment = tail;
    boolean hintHolds = turn < limit && segment.glance(turn) == null;
    return (hintHolds && putAt(segment, turn, element, locator))
        || searchAndAppend(element, limit, locator);
  }

  private boolean searchAndAppend(Object element, long limit, @Nullable Locator locator) {
    while (true) {
      Segment segment = tail;
      int slot = firstFree(segment);
      long turn = segment.base + slot;
      if (turn >= limit) {
        return false;
      }
      if (slot == segment.slots.length) {
        moveTailPast(segment);
      } else if (putAt(segment, turn, element, locator)) {
        return true;
      }
    }
  }

  /** The swap succeeds only while this is the first free slot, so a limit holds exactly. */
  private boolean putAt(Segment segment, long turn, Object element, @Nullable Locator locator) {
    PaddedLong hint = tailHint;
    int slot = (int) (turn - segment.base);
    if (locator != null) {
      locator.storedAt(segment, slot);
    }
    if (segment.replace(slot, null, element)) {
      moveHint(hint, turn + 1);
      return true;
    }
    Backoff.behind(hint, PRODUCER_PATIENCE_NANOS);
    return false;
  }

  /** The slot has changed hands already, so the caller must be told so whatever happens here. */
  private static void moveHint(PaddedLong hint, long turn) {
    try {
      hint.setOpaque(turn);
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
  public boolean pass(long limit) {
    return append(GONE, limit, null);
  }

  @Override
  public long turns() {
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
    long turn = headHint.getOpaque();
    Segment segment = head;
    Object element = segment.glance(turn);
    return element != null && element != GONE && takeAt(segment, turn, element)
        ? element
        : first(true);
  }

  private boolean takeAt(Segment segment, long turn, Object element) {
    PaddedLong hint = headHint;
    if (segment.replace((int) (turn - segment.base), element, GONE)) {
      moveHint(hint, turn + 1);
      return true;
    }
    Backoff.behind(hint, CONSUMER_PATIENCE_NANOS);
    return false;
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
      Object element = GONE;
      for (; slot < segment.slots.length; slot++) {
        element = segment.get(slot);
        if (element != GONE) {
          break;
        }
      }
      if (element == GONE) {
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
  public boolean remove(Object element, Object container, int slot) {
    if (!(container instanceof Segment segment) || !segment.replace(slot, element, GONE)) {
      return false;
    }
    segment.removed++;
    if (segment.removed == segment.slots.length) {
      unlink(segment);
    }
    return true;
  }

  @Override
  public boolean replace(Object element, Object replacement, Object container, int slot) {
    return ((Segment) container).replace(slot, element, replacement);
  }

  /** Drops a segment of removed elements, which stuck consumers might never come to pass. */
  private void unlink(Segment segment) {
    try {
      moveTailPast(segment);
    } catch (OutOfMemoryError e) {
      return; // The removal stands, and the head drops this segment when it arrives.
    }
    Segment previous = segment.previous;
    Segment next = Objects.requireNonNull(segment.next);
    // If the swap fails, the head has arrived and drops the segment by itself. The segment keeps
    // its own link for any thread that still stands on it.
    if (previous != null && next != segment && previous.replaceNext(segment, next)) {
      next.previous = previous;
    }
  }

  /** Moves the tail on from a full segment, adding a new one if need be. */
  private void moveTailPast(Segment full) {
    if (full.next == null) {
      int length = full.slots.length;
      full.replaceNext(null, new Segment(full.base + length, length, full));
    }
    TAIL.compareAndSet(this, full, full.next);
  }

  /** Moves the head on from a segment that is all GONE; returns false if it is the last. */
  private boolean moveHeadPast(Segment spent) {
    Segment next = spent.next;
    if (next == null) {
      return false;
    }
    // The tail goes first, or it could be left on a segment that links to itself.
    TAIL.compareAndSet(this, spent, next);
    if (HEAD.compareAndSet(this, spent, next)) {
      spent.next = spent;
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
          if (element != GONE && !(element instanceof Reservation)) {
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
