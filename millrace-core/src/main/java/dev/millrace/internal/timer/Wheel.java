package dev.millrace.internal.timer;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A hierarchical timing wheel that keeps exact deadlines. Its stripe's lock guards it.
 *
 * <p>Read a tick as a number in base 64. A timer whose tick is past the cursor lies at the level of
 * the highest digit in which the two differ, in the bucket of that digit. All others are in a heap.
 * So the heap comes before level 0, each level before the next, and each bucket before the next:
 * the first timer is found from one bitmap per level, and nothing ever steps through empty ticks.
 *
 * <p>A bucket is unordered. When its time comes the cursor jumps to it, and its timers are dealt
 * out to the levels below, which happens to a timer at most once per level.
 */
final class Wheel {
  /** A tick is about a quarter of a millisecond. It sets the heap's size, not the precision. */
  private static final int TICK_BITS = 18;

  private static final int DIGIT_BITS = 6;
  private static final int DIGITS = 1 << DIGIT_BITS;
  private static final int LEVELS = (Long.SIZE - 1 - TICK_BITS + DIGIT_BITS - 1) / DIGIT_BITS;

  private final Stripe stripe;
  private final TimerHeap current;

  /** Bit {@code d} of {@code occupied[level]} is set while that bucket exists. None is empty. */
  private final long[] occupied = new long[LEVELS];

  private final @Nullable Level[] levels = new Level[LEVELS];
  private long cursor;

  /** The bucket that is being dealt out. It stays here if an error cuts that short. */
  private @Nullable Bucket dealing;

  private static final class Level {
    final @Nullable Bucket[] buckets = new Bucket[DIGITS];
  }

  Wheel(Stripe stripe) {
    this.stripe = stripe;
    this.current = new TimerHeap(stripe);
  }

  void add(Timer timer) {
    long deadline = timer.deadline();
    long tick = deadline >> TICK_BITS;
    if (tick <= cursor) {
      current.add(timer);
      return;
    }
    int level = (Long.SIZE - 1 - Long.numberOfLeadingZeros(tick ^ cursor)) / DIGIT_BITS;
    int digit = (int) (tick >> (level * DIGIT_BITS)) & (DIGITS - 1);
    Level row = level(level);
    Bucket existing = row.buckets[digit];
    Bucket bucket = existing != null ? existing : new Bucket(level, digit);
    bucket.add(timer, deadline, stripe);
    if (existing == null) {
      row.buckets[digit] = bucket;
      occupied[level] |= 1L << digit;
    }
  }

  /** Removes a timer of this wheel. Returns whether {@link #earliest} may have changed. */
  boolean remove(Timer timer) {
    if (!(timer.container() instanceof Bucket.Chunk chunk)) {
      current.remove(timer);
      return true;
    }
    Bucket bucket = chunk.bucket;
    Level row = level(bucket.level);
    if (!bucket.remove(timer, chunk)) {
      return false;
    }
    if (bucket == dealing) {
      dealing = null;
    } else {
      row.buckets[bucket.digit] = null;
      occupied[bucket.level] &= ~(1L << bucket.digit);
    }
    return true;
  }

  /** Returns a time before which nothing is due; {@link TimerQueue#NEVER} only when empty. */
  long earliest() {
    Timer first = current.first();
    Bucket bucket = dealing != null || first != null ? dealing : firstBucket();
    return Math.min(
        first == null ? TimerQueue.NEVER : first.deadline(),
        bucket == null ? TimerQueue.NEVER : bucket.earliest());
  }

  /** Returns the first timer if it is due, and leaves it in the wheel. */
  @Nullable Timer firstDue(long now) {
    finishDealing();
    while (current.first() == null) {
      Bucket bucket = firstBucket();
      if (bucket == null || bucket.earliest() > now) {
        return null;
      }
      long tick = bucket.earliest() >> TICK_BITS;
      level(bucket.level).buckets[bucket.digit] = null;
      occupied[bucket.level] &= ~(1L << bucket.digit);
      cursor = tick;
      dealing = bucket;
      finishDealing();
    }
    Timer first = Objects.requireNonNull(current.first());
    return first.deadline() <= now ? first : null;
  }

  private void finishDealing() {
    if (dealing != null) {
      dealing.moveAllTo(this);
      dealing = null;
    }
  }

  /** Returns the first timer, due or not. This searches one bucket. */
  @Nullable Timer first() {
    finishDealing();
    Timer first = current.first();
    Bucket bucket = firstBucket();
    if (first != null || bucket == null) {
      return first;
    }
    List<Timer> candidates = new ArrayList<>();
    bucket.forEach(candidates::add);
    return Collections.min(candidates, Timer::compare);
  }

  void copyTo(List<Timer> target) {
    finishDealing();
    current.forEach(target::add);
    for (int level = 0; level < LEVELS; level++) {
      for (long digits = occupied[level]; digits != 0; digits &= digits - 1) {
        lowestOf(level, digits).forEach(target::add);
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
    return Objects.requireNonNull(level(level).buckets[Long.numberOfTrailingZeros(digits)]);
  }

  private Level level(int index) {
    Level level = levels[index];
    if (level == null) {
      level = new Level();
      levels[index] = level;
    }
    return level;
  }
}
