package dev.millrace.engine.report;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Picks the tasks that are timed: all of them at a low rate, and at a high rate one in some power
 * of two, at random.
 *
 * <p>A sample is weighted by the odds at which it was drawn, and those depend only on earlier
 * tasks. So weighted sums are unbiased whatever the odds are, and any thread may write any field: a
 * lost update only makes the sample a little larger or smaller.
 */
public final class SamplingRate {
  /** The steady rate is at most one sample in this time. */
  private static final long NANOS_PER_SAMPLE = 500_000;

  /** Up to this many tasks in a burst are all timed. */
  private static final int BURST = 1_024;

  /** The samples between two doublings of the odds, so that no one sample weighs much in a sum. */
  private static final int SAMPLES_PER_DOUBLING = 256;

  /** With fewer samples than this in a tick, half of the steady rate, the odds are halved. */
  private static final int MIN_SAMPLES_PER_TICK = 50;

  private static final int MAX_MASK = (1 << 20) - 1;

  /** One task in {@code mask + 1} is sampled; that number is called the odds. */
  private volatile int mask;

  /** A token bucket, kept as the time at which it was empty. Each sample moves that forward. */
  private volatile long emptyAt = System.nanoTime() - BURST * NANOS_PER_SAMPLE;

  private volatile int samplesSinceTick;

  /** Returns how many tasks the next one stands for, or 0 if it is not to be timed. */
  public int draw() {
    int odds = mask;
    return odds == 0 || (ThreadLocalRandom.current().nextInt() & odds) == 0 ? odds + 1 : 0;
  }

  /** Counts a sample that was drawn and used. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // See above.
  public void recordSample(long now) {
    samplesSinceTick++;
    long credit = Math.min(now - emptyAt, BURST * NANOS_PER_SAMPLE) - NANOS_PER_SAMPLE;
    if (credit < 0) {
      mask = Math.min(2 * mask + 1, MAX_MASK);
      credit = SAMPLES_PER_DOUBLING * NANOS_PER_SAMPLE;
    }
    emptyAt = now - credit;
  }

  /** At each tick: lowers the odds when tasks have become too few for them. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // See above.
  void tick() {
    int seen = samplesSinceTick;
    samplesSinceTick = 0;
    if (mask != 0 && seen < MIN_SAMPLES_PER_TICK) {
      mask = seen == 0 ? 0 : mask >> 1;
    }
  }
}
