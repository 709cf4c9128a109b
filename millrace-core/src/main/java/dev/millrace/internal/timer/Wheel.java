package dev.millrace.internal.timer;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A hierarchical timing wheel (Varghese and Lauck) that keeps exact deadlines. Its stripe's lock
 * guards it.
 *
 * <p>Read a tick as a number in base 64. A timer whose tick is past the cursor lies at the level of
 * the highest digit in which the two differ, in the bucket of that digit. All others are in a heap.
 * So the heap comes before level 0, each level before the next, and each bucket before the next:
 * the first timer is found from one bitmap per level, and nothing ever steps through empty ticks.
 *
 * <p>A bucket is unordered. When its time comes the cursor jumps to it, and its timers cascade to
 * the levels below, which happens to a timer at most once per level.
 */
final class Wheel {
  /** A tick is about a quarter of a millisecond. It sets the heap's size, not the precision. */
  private static final int TICK_BITS = 18;

  private static final int DIGIT_BITS = 6;
  private static final int DIGITS = 1 << DIGIT_BITS;
  private static final int LEVELS = (Long.SIZE - 1 - TICK_BITS + DIGIT_BITS - 1) / DIGIT_BITS;

  private final Stripe stripe;
  private final TimerHeap heap;

  /** Bit {@code d} of {@code occupied[level]} is set while that bucket exists. None is empty. */
  private final long[] occupied = new long[LEVELS];

  /** By level and digit; null where the bit is clear. A level is allocated on first use. */
  private final Bucket[][] buckets = new Bucket[LEVELS][];

  private long cursor;

  /** The bucket that is being cascaded. It stays here if an error interrupts that. */
  private @Nullable Bucket cascading;

  Wheel(Stripe stripe) {
    this.stripe = stripe;
    this.heap = new TimerHeap(stripe);
  }

  void add(Timer timer) {
    long deadline = timer.deadline();
    long tick = deadline >> TICK_BITS;
    if (tick <= cursor) {
      heap.add(timer);
      return;
    }
    int level = (Long.SIZE - 1 - Long.numberOfLeadingZeros(tick ^ cursor)) / DIGIT_BITS;
    int digit = (int) (tick >> (level * DIGIT_BITS)) & (DIGITS - 1);
    if (buckets[level] == null) {
      buckets[level] = new Bucket[DIGITS];
    }
    Bucket existing = buckets[level][digit];
    Bucket bucket = existing != null ? existing : new Bucket(level, digit);
    bucket.add(timer, deadline, stripe);
    if (existing == null) {
      buckets[level][digit] = bucket;
      occupied[level] |= 1L << digit;
    }
  }

  /** Removes a timer of this wheel. Returns whether {@link #earliest} may have changed. */
  @SuppressWarnings("NullAway") // It cannot express null elements of an inner array.
  boolean remove(Timer timer) {
    if (!(timer.container() instanceof Bucket.Chunk chunk)) {
      heap.remove(timer);
      return true;
    }
    Bucket bucket = chunk.bucket;
    if (!bucket.remove(timer, chunk)) {
      return false;
    }
    if (bucket == cascading) {
      cascading = null;
    } else {
      buckets[bucket.level][bucket.digit] = null;
      occupied[bucket.level] &= ~(1L << bucket.digit);
    }
    return true;
  }

  /** Returns a time before which nothing is due; {@link TimerQueue#NEVER} only when empty. */
  long earliest() {
    Timer first = heap.first();
    Bucket bucket = cascading != null || first != null ? cascading : firstBucket();
    return Math.min(
        first == null ? TimerQueue.NEVER : first.deadline(),
        bucket == null ? TimerQueue.NEVER : bucket.earliest());
  }

  /** Returns the first timer if it is due, and leaves it in the wheel. */
  @SuppressWarnings("NullAway") // It cannot express null elements of an inner array.
  @Nullable Timer firstDue(long now) {
    finishCascade();
    while (heap.first() == null) {
      Bucket bucket = firstBucket();
      if (bucket == null || bucket.earliest() > now) {
        return null;
      }
      long tick = bucket.earliest() >> TICK_BITS;
      buckets[bucket.level][bucket.digit] = null;
      occupied[bucket.level] &= ~(1L << bucket.digit);
      cursor = tick;
      cascading = bucket;
      finishCascade();
    }
    Timer first = Objects.requireNonNull(heap.first());
    return first.deadline() <= now ? first : null;
  }

  private void finishCascade() {
    if (cascading != null) {
      cascading.moveAllTo(this);
      cascading = null;
    }
  }

  /** Copies all timers, or with {@code firstOnly} a few that include the first. */
  void copyTo(List<Timer> target, boolean firstOnly) {
    finishCascade();
    Timer first = heap.first();
    if (firstOnly && first != null) {
      target.add(first);
      return;
    }
    heap.forEach(target::add);
    for (int level = 0; level < LEVELS; level++) {
      for (long digits = occupied[level]; digits != 0; digits &= digits - 1) {
        lowestOf(level, digits).forEach(target::add);
        if (firstOnly) {
          return;
        }
      }
    }
  }

  private @Nullable Bucket firstBucket() {
    for (int level = 0; level < LEVELS; level++) {
      if (occupied[level] != 0) {
        return lowestOf(level, occupied[level]);
      }
    }
    return null;
  }

  private Bucket lowestOf(int level, long digits) {
    return buckets[level][Long.numberOfTrailingZeros(digits)];
  }
}
