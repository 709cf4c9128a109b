package dev.millrace.internal.timer;

import static dev.millrace.internal.timer.TimerQueue.NEVER;
import static dev.millrace.testing.Internals.check;
import static dev.millrace.testing.Internals.read;

import dev.millrace.internal.timer.Bucket.Chunk;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Checks the invariants of a {@link TimerQueue}. It changes nothing. */
@SuppressWarnings("ReferenceEquality") // The invariants are about links.
public final class TimerQueueValidator {
  // The wheel's geometry, stated again so that the check does not share its arithmetic.
  private static final long TICK_NANOS = 1 << 18;
  private static final int DIGITS = 64;

  private TimerQueueValidator() {}

  /** Fails unless the queue is sound. Every thread that is inside it must be parked. */
  public static void validate(TimerQueue queue) {
    validateStripes(queue);

    LeaderFollowers consumers = read(queue, "consumers");
    Thread leader = read(consumers, "leader");
    List<Thread> followers = read(consumers, "followers");
    boolean anyWaiting = leader != null || !followers.isEmpty();
    check(consumers.anyWaiting() == anyWaiting, "anyWaiting matches the leader and followers");
    if (leader == null) {
      check(!consumers.leaderWakesBy(NEVER - 1), "only a leader has a time to wake");
      check(!(boolean) read(queue, "leaderPastTimeout"), "only a leader is past its time-out");
    }
    Timer first = queue.peek();
    check(
        first == null || !anyWaiting || consumers.leaderWakesBy(first.deadline()),
        "a leader wakes by the first deadline");
  }

  /** Checks the timers and the counts. It locks every stripe, so the queue may be in use. */
  public static void validateStripes(TimerQueue queue) {
    validateStripes(queue, read(queue, "stripes"), 0);
  }

  private static void validateStripes(TimerQueue queue, Stripe[] stripes, int nextToLock) {
    if (nextToLock < stripes.length) {
      synchronized (stripes[nextToLock]) {
        validateStripes(queue, stripes, nextToLock + 1);
      }
      return;
    }
    long quotas = 0;
    for (Stripe stripe : stripes) {
      validateStripe(stripe);
      quotas += stripe.quota;
    }
    check(quotas <= queue.capacity(), "the quotas do not exceed the capacity");
  }

  private static void validateStripe(Stripe stripe) {
    Wheel wheel = read(stripe, "wheel");
    long cursor = read(wheel, "cursor");
    List<Timer> timers = timersOfHeap(read(wheel, "heap"), cursor);
    long[] occupied = read(wheel, "occupied");
    Bucket[][] buckets = read(wheel, "buckets");
    long ticksPerBucket = 1;
    for (int level = 0; level < buckets.length; level++, ticksPerBucket *= DIGITS) {
      for (int digit = 0; digit < DIGITS; digit++) {
        Bucket bucket = buckets[level] == null ? null : buckets[level][digit];
        check((occupied[level] >>> digit & 1) == (bucket == null ? 0 : 1), "bitmaps match buckets");
        if (bucket == null) {
          continue;
        }
        check(bucket.level == level && bucket.digit == digit, "a bucket records its position");
        long firstTick = cursor - cursor % (ticksPerBucket * DIGITS) + digit * ticksPerBucket;
        check(firstTick > cursor, "every bucket is after the cursor");
        check(read(bucket, "oldest") != null, "no bucket is empty");
        for (Timer timer : timersOfBucket(bucket)) {
          long offset = timer.deadline() / TICK_NANOS - firstTick;
          check(offset >= 0 && offset < ticksPerBucket, "a timer is in the bucket of its tick");
          timers.add(timer);
        }
      }
    }
    List<Timer> sorted = timersOfBucket(read(wheel, "sorted"));
    for (int i = 1; i < sorted.size(); i++) {
      check(Timer.compare(sorted.get(i - 1), sorted.get(i)) <= 0, "the sorted list is in order");
    }
    timers.addAll(sorted);
    // A bucket is left cascading only if an error has interrupted that.
    for (String name : List.of("staging", "cascading")) {
      Bucket bucket = read(wheel, name);
      if (bucket != null) {
        check(read(bucket, "oldest") != null, "no bucket is empty");
        timers.addAll(timersOfBucket(bucket));
      }
    }
    check(stripe.size() == timers.size(), "a stripe's size is the number of its timers");
    check((stripe.earliest() == NEVER) == timers.isEmpty(), "earliest is NEVER only when empty");
    for (Timer timer : timers) {
      check(stripe.earliest() <= timer.deadline(), "no timer is due before its stripe's earliest");
      check(((TimerContainer) timer.container()).stripe == stripe, "a timer leads to its stripe");
    }
  }

  private static List<Timer> timersOfHeap(TimerHeap heap, long cursor) {
    Timer[] array = read(heap, "timers");
    int[] slots = read(heap, "slots");
    int[] positions = read(heap, "positions");
    long[] deadlines = read(heap, "deadlines");
    long[] sequences = read(heap, "sequences");
    int size = read(heap, "size");
    check(Arrays.stream(slots).distinct().count() == array.length, "each slot is listed once");
    List<Timer> timers = new ArrayList<>();
    for (int position = 0; position < array.length; position++) {
      int slot = slots[position];
      Timer timer = array[slot];
      check((timer != null) == (position < size), "the heap is filled up to its size");
      if (timer != null) {
        check(timer.deadline() / TICK_NANOS <= cursor, "the heap holds nothing after the cursor");
        check(
            timer.container() == heap && timer.slot() == slot && positions[slot] == position,
            "a timer leads to its position in the heap");
        check(
            Timer.compare(array[slots[(position - 1) / 2]], timer) <= 0,
            "no timer in the heap is before its parent");
        check(
            deadlines[position] == timer.deadline() && sequences[slot] == timer.sequence(),
            "the heap has each timer's keys");
        timers.add(timer);
      }
    }
    return timers;
  }

  private static List<Timer> timersOfBucket(Bucket bucket) {
    List<Timer> timers = new ArrayList<>();
    Chunk older = null;
    for (Chunk chunk = read(bucket, "oldest"); chunk != null; chunk = read(chunk, "newer")) {
      check(chunk.bucket == bucket && read(chunk, "older") == older, "a chunk links back");
      Timer[] array = read(chunk, "timers");
      short used = read(chunk, "used");
      short start = read(chunk, "start");
      short live = read(chunk, "live");
      int before = timers.size();
      for (int slot = 0; slot < array.length; slot++) {
        Timer timer = array[slot];
        if (timer != null) {
          check(slot >= start && slot < used, "a chunk's unused slots are empty");
          check(timer.container() == chunk && timer.slot() == slot, "a timer records its chunk");
          check(bucket.earliest() <= timer.deadline(), "no timer is before its bucket's earliest");
          timers.add(timer);
        }
      }
      check(live > 0 && live == timers.size() - before, "a chunk counts its timers, and has one");
      older = chunk;
    }
    check(read(bucket, "newest") == older, "a bucket knows its newest chunk");
    return timers;
  }
}
