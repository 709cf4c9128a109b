package dev.millrace.engine.future;

/**
 * Decides how far {@code map} may run ahead of its consumer, and so how many results it may hold.
 *
 * <p>The size of a result is unknown, so the bound is what keeps the threads busy and no more. For
 * slow items that is a few for each thread. Quick ones must last while the consumer's thread
 * sleeps, so it is what the consumer has lately taken in a few milliseconds. Results that come at
 * such a rate cannot be large.
 */
final class Lookahead {
  /** The longest that the consumer sleeps while results pile up. */
  static final long PERIOD_NANOS = 1_000_000;

  /** One passes while the consumer sleeps, and the others allow for a late wake-up. */
  private static final int PERIODS = 3;

  /** A pace that has lasted for less than this part of a period is not extrapolated further. */
  private static final double MIN_WEIGHT = 0.1;

  private static final int MAX_QUICK_ITEMS = 16_384;

  /** While the consumer waits for a slow item, the other threads go on by this many more. */
  private static final int PAST_A_SLOW_ITEM = 32;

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

  /** Returns the number of items for a consumer whose next result is not ready. */
  long whileWaiting(long threads) {
    return Math.max(ItemRun.TASKS_PER_THREAD * threads + PAST_A_SLOW_ITEM, quickItems());
  }

  /** Returns the number of items for a consumer whose next result is ready. */
  long whileTaking(long threads, long tasksInFlight) {
    long slowItems = Math.min(ItemRun.TASKS_PER_THREAD * threads, 2 * tasksInFlight + RESERVE);
    return Math.max(slowItems, quickItems());
  }

  private long quickItems() {
    return Math.min((long) (PERIODS * perPeriod / Math.max(weight, MIN_WEIGHT)), MAX_QUICK_ITEMS);
  }
}
