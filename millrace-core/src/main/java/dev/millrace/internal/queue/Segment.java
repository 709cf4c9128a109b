package dev.millrace.internal.queue;

import dev.millrace.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One array of a {@link SegmentStore}.
 *
 * <p>A slot is used once: it goes from null to an element to {@link #TOMBSTONE}, or straight from
 * null to the tombstone. A {@link Reservation} may replace the element for a while.
 */
final class Segment {
  /** Marks a slot whose element has left. */
  static final Object TOMBSTONE = new Object();

  private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(Object[].class);
  private static final VarHandle NEXT =
      Fields.handle(MethodHandles.lookup(), "next", Segment.class);

  static {
    // Links the call sites now, as PaddedLong does.
    Segment scratch = new Segment(0, 1, null);
    scratch.compareAndSet(0, scratch.get(0), TOMBSTONE);
    scratch.compareAndSetNext(null, scratch);
  }

  /** The index in the store of slot 0. */
  final long base;

  final long createdAt = System.nanoTime();

  final @Nullable Object[] slots;

  /**
   * Null in the last segment. Once the head has passed, it is this segment itself: a dead segment
   * in the old generation would otherwise keep all its successors alive until a full collection.
   */
  volatile @Nullable Segment next;

  /** Null at the head. Written by the remover, and cleared by the consumer that arrives here. */
  volatile @Nullable Segment previous;

  /** How many slots were emptied by remove(). Written and read by the one remover. */
  int removed;

  Segment(long base, int length, @Nullable Segment previous) {
    this.base = base;
    this.slots = new Object[length];
    this.previous = previous;
  }

  /** Returns the slot at which a scan starts, given that it can skip every index below the hint. */
  int slotFor(long hint) {
    return (int) Math.min(Math.max(hint - base, 0), slots.length);
  }

  /** A plain read, which only a CAS can confirm. An index of another segment gives a tombstone. */
  @Nullable Object getPlain(long index) {
    long slot = index - base;
    return slot >= 0 && slot < slots.length ? slots[(int) slot] : TOMBSTONE;
  }

  @Nullable Object get(int slot) {
    return SLOT.getVolatile(slots, slot);
  }

  boolean compareAndSet(int slot, @Nullable Object expected, Object value) {
    return SLOT.compareAndSet(slots, slot, expected, value);
  }

  boolean compareAndSetNext(@Nullable Segment expected, Segment value) {
    return NEXT.compareAndSet(this, expected, value);
  }
}
