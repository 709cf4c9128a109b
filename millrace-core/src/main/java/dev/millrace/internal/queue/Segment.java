package dev.millrace.internal.queue;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * A run of slots in a {@link SegmentStore}.
 *
 * <p>A slot is used once: it goes from null to an element to {@link #GONE}, or straight to GONE. A
 * {@link Reservation} may stand in for the element for a while.
 */
final class Segment {
  /** Marks a slot whose element has left. */
  static final Object GONE = new Object();

  private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(Object[].class);
  private static final VarHandle NEXT;

  static {
    try {
      NEXT = MethodHandles.lookup().findVarHandle(Segment.class, "next", Segment.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
    // Links the call sites now, as PaddedLong does.
    Segment scratch = new Segment(0, 1, null);
    scratch.replace(0, scratch.get(0), GONE);
    scratch.replaceNext(null, scratch);
  }

  /** The turn that slot 0 stands for. */
  final long base;

  final long madeAt = System.nanoTime();

  final @Nullable Object[] slots;

  /**
   * Null in the last segment. Once the head has passed, it is this segment itself: a dead segment
   * in the old generation would otherwise keep all its successors alive until a full collection.
   */
  volatile @Nullable Segment next;

  /** Null at the head. Written by the remover, and cleared by the consumer that arrives here. */
  volatile @Nullable Segment previous;

  /** How many slots were emptied out of turn. Written and read by the one remover. */
  int removed;

  Segment(long base, int length, @Nullable Segment previous) {
    this.base = base;
    this.slots = new Object[length];
    this.previous = previous;
  }

  /** Returns the slot at which to start looking, given that all turns below the hint are past. */
  int slotFor(long hint) {
    return (int) Math.min(Math.max(hint - base, 0), slots.length);
  }

  /** Reads with no ordering, so only a swap can confirm it. A turn of another segment is GONE. */
  @Nullable Object glance(long turn) {
    long slot = turn - base;
    return slot >= 0 && slot < slots.length ? slots[(int) slot] : GONE;
  }

  @Nullable Object get(int slot) {
    return SLOT.getVolatile(slots, slot);
  }

  boolean replace(int slot, @Nullable Object expected, Object value) {
    return SLOT.compareAndSet(slots, slot, expected, value);
  }

  boolean replaceNext(@Nullable Segment expected, Segment value) {
    return NEXT.compareAndSet(this, expected, value);
  }
}
