package dev.millrace.internal.timer;

import java.util.List;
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
 *
 * <p>Timers often come in order already: those with no delay do, and so do those with equal delays
 * or periods. One that is bound for the heap, or is due on arrival, joins a sorted list instead if
 * it belongs at the end of it. That takes constant time, as does its expiry.
 *
 * <p>Most distant timers are time-outs that are soon cancelled. So for its first second, a new one
 * stays in a staging bucket, whatever its deadline. Timers lie there in the order of their
 * addresses, which makes them much cheaper to cancel and for the collector to copy. Later arrivals
 * move them on, and any that are left cascade when the first may be due.
 */
final class Wheel {
  /** A tick is about a quarter of a millisecond. It sets the heap's size, not the precision. */
  private static final int TICK_BITS = 18;

  private static final int DIGIT_BITS = 6;
  private static final int DIGITS = 1 << DIGIT_BITS;
  private static final int LEVELS = (Long.SIZE - 1 - TICK_BITS + DIGIT_BITS - 1) / DIGIT_BITS;

  private static final long STAGED_NANOS = 1_000_000_000;
  private static final long MIN_STAGED_DELAY_NANOS = 8 * STAGED_NANOS;

  private final Stripe stripe;
  private final TimerHeap heap;

  /** Bit {@code d} of {@code occupied[level]} is set while that bucket exists. None is empty. */
  private final long[] occupied = new long[LEVELS];

  /** By level and digit; null where the bit is clear. A level is allocated on first use. */
  private final Bucket[][] buckets = new Bucket[LEVELS][];

  private long cursor;

  /** A bucket outside the levels, whose timers are in order. They may be past the cursor. */
  private final Bucket sorted = new Bucket(0, 0);

  // The keys of the last timer that joined the sorted list.
  private long lastDeadline;
  private long lastSequence;

  /** Null if it would be empty. */
  private @Nullable Bucket staging;

  /** The bucket that is being cascaded. It stays here if an error interrupts that. */
  private @Nullable Bucket cascading;

  Wheel(Stripe stripe) {
    this.stripe = stripe;
    this.heap = new TimerHeap(stripe);
  }

  /** Adds a timer whose sequence number is the present time. */
  void addNew(Timer timer) {
    long deadline = timer.deadline();
    long now = timer.sequence();
    if (deadline - now < MIN_STAGED_DELAY_NANOS) {
      add(timer);
      return;
    }
    Bucket bucket = staging != null ? staging : new Bucket(0, 0);
    if (bucket.needsChunk()) {
      // Two chunks for one, so that a backlog shrinks.
      bucket.moveOldestChunk(this, now - STAGED_NANOS);
      bucket.moveOldestChunk(this, now - STAGED_NANOS);
    }
    bucket.add(timer, deadline, stripe);
    if (bucket != staging) {
      staging = bucket;
    }
  }

  void add(Timer timer) {
    long deadline = timer.deadline();
    long tick = deadline >> TICK_BITS;
    if ((tick <= cursor || deadline <= timer.sequence()) && tryAppend(timer, deadline)) {
      return;
    }
    if (tick <= cursor) {
      heap.add(timer, deadline);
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

  private boolean tryAppend(Timer timer, long deadline) {
    long sequence = timer.sequence();
    boolean isLast = deadline == lastDeadline ? sequence >= lastSequence : deadline > lastDeadline;
    if (!isLast && sorted.first() != null) {
      return false;
    }
    sorted.add(timer, deadline, stripe);
    lastDeadline = deadline;
    lastSequence = sequence;
    return true;
  }

  /** Removes a timer of this wheel. Returns whether {@link #earliest} may have changed. */
  @SuppressWarnings("NullAway") // It cannot express null elements of an inner array.
  boolean remove(Timer timer) {
    if (!(timer.container() instanceof Bucket.Chunk chunk)) {
      heap.remove(timer);
      return true;
    }
    Bucket bucket = chunk.bucket;
    if (!bucket.remove(timer, chunk) || bucket == sorted) {
      return bucket == sorted;
    }
    if (bucket == cascading) {
      cascading = null;
    } else if (bucket == staging) {
      staging = null;
    } else {
      buckets[bucket.level][bucket.digit] = null;
      occupied[bucket.level] &= ~(1L << bucket.digit);
    }
    return true;
  }

  /** Returns a time before which nothing is due; {@link TimerQueue#NEVER} only when empty. */
  long earliest() {
    Timer first = firstOutsideLevels();
    Bucket bucket = firstBucket();
    long earliest = first == null ? TimerQueue.NEVER : first.deadline();
    earliest = bucket == null ? earliest : Math.min(earliest, bucket.earliest());
    earliest = staging == null ? earliest : Math.min(earliest, staging.earliest());
    return cascading == null ? earliest : Math.min(earliest, cascading.earliest());
  }

  /** Returns the first timer if it is due, and leaves it in the wheel. */
  @SuppressWarnings("NullAway") // It cannot express null elements of an inner array.
  @Nullable Timer firstDue(long now) {
    while (true) {
      finishCascade();
      Timer first = firstOutsideLevels();
      long deadline = first == null ? TimerQueue.NEVER : first.deadline();
      if (staging != null && staging.earliest() <= Math.min(now, deadline)) {
        cascading = staging;
        staging = null;
        continue;
      }
      Bucket bucket = deadline >> TICK_BITS <= cursor ? null : firstBucket();
      if (bucket == null || bucket.earliest() > Math.min(now, deadline)) {
        return deadline <= now ? first : null;
      }
      cursor = bucket.earliest() >> TICK_BITS;
      buckets[bucket.level][bucket.digit] = null;
      occupied[bucket.level] &= ~(1L << bucket.digit);
      cascading = bucket;
    }
  }

  private @Nullable Timer firstOutsideLevels() {
    Timer listed = sorted.first();
    Timer top = heap.first();
    return top == null || (listed != null && Timer.compare(listed, top) <= 0) ? listed : top;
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
    Timer first = firstOutsideLevels();
    if (!firstOnly) {
      sorted.forEach(target::add);
      heap.forEach(target::add);
    } else if (first != null) {
      target.add(first);
    }
    if (staging != null) {
      staging.forEach(target::add);
    }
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
