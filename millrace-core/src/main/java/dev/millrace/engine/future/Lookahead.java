package dev.millrace.engine.future;

/**
 * Decides how far {@code map} may run ahead of its consumer, and so how many results it may hold.
 *
 * <p>The size of a result is unknown, so the bound is what keeps the threads busy and no more. For
 * slow items that is a few for each thread. Quick ones must last while the consumer's thread
 * sleeps, so it is what the consumer has lately taken in a short time, the <em>horizon</em>. That
 * is too short for the threads to fill the heap, even if they do nothing but allocate.
 */
final class Lookahead {
  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
  private static final int CPUS = Runtime.getRuntime().availableProcessors();

  private static final long MAX_HORIZON_NANOS = 3_000_000;

  /** About the fastest that a core can clear new arrays. */
  private static final int BYTES_PER_NANO = 30;

  private static final int HORIZONS_PER_HEAP = 3;

  /** One nap passes while results pile up, and the others allow for a late wake-up. */
  private static final int NAPS_PER_HORIZON = 3;

  /** The time constant of the moving average. */
  private static final long PERIOD_NANOS = 1_000_000;

  /** A pace that has lasted for less than this part of a period is not extrapolated further. */
  private static final double MIN_WEIGHT = 0.1;

  private static final int MAX_QUICK_ITEMS = 16_384;

  /** So many more while the consumer waits, which spares a short list most of its wake-ups. */
  private static final int WHILE_WAITING = 32;

  // How far the other threads go on past a slow item. Results of 1 MB take an eighth of the heap.
  private static final int PAST_SLOW_ITEM_PER_THREAD = 32;
  private static final long MAX_PAST_SLOW_ITEM = Math.min(HEAP_BYTES >> 23, 256);

  /** Kept for a consumer that is slower than the pool, beyond what its pace has in flight. */
  private static final int RESERVE = 16;

  /** A moving average of the results taken in a period. */
  private double perPeriod;

  /** How much of that average's past lies within the call, from 0 to 1. */
  private double weight;

  private long takenBefore;
  private long updatedAt;

  Lookahead(long now) {
    updatedAt = now;
  }

  /** Notes how many results have been taken in all. */
  void update(long taken, long now) {
    double periods = (double) (now - updatedAt) / PERIOD_NANOS;
    perPeriod = (perPeriod + (taken - takenBefore)) / (1 + periods);
    weight = (weight + periods) / (1 + periods);
    takenBefore = taken;
    updatedAt = now;
  }

  /**
   * Returns the number of items for a consumer whose next result is not ready.
   *
   * @param heldUp whether the threads have run out of items meanwhile
   */
  long whileWaiting(long threads, boolean heldUp) {
    long past = heldUp ? Math.min(PAST_SLOW_ITEM_PER_THREAD * threads, MAX_PAST_SLOW_ITEM) : 0;
    long slowItems = ItemRun.TASKS_PER_THREAD * threads + Math.max(past, WHILE_WAITING);
    return Math.max(slowItems, quickItems(threads));
  }

  /** Returns the number of items for a consumer whose next result is ready. */
  long whileTaking(long threads, long tasksInFlight) {
    long slowItems = Math.min(ItemRun.TASKS_PER_THREAD * threads, 2 * tasksInFlight + RESERVE);
    return Math.max(slowItems, quickItems(threads));
  }

  /** Returns for how long the consumer may sleep before the threads run out of quick items. */
  long napNanos(long threads) {
    return horizonNanos(threads) / NAPS_PER_HORIZON;
  }

  private long quickItems(long threads) {
    double perNano = perPeriod / Math.max(weight, MIN_WEIGHT) / PERIOD_NANOS;
    return Math.min((long) (perNano * horizonNanos(threads)), MAX_QUICK_ITEMS);
  }

  private long horizonNanos(long threads) {
    long nanosToFillHeap = HEAP_BYTES / (BYTES_PER_NANO * Math.min(threads, CPUS));
    return Math.min(nanosToFillHeap / HORIZONS_PER_HEAP, MAX_HORIZON_NANOS);
  }
}
