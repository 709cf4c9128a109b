package dev.millrace.internal.wait;

import dev.millrace.internal.support.PaddedLong;

/**
 * Exponential back-off for a thread that has collided with another, for as long as that one makes
 * quick progress.
 *
 * <p>Two threads in step on one structure move several cache lines between their cores for each
 * operation. If they do little else, as with tiny tasks, that is slower than one thread alone.
 */
public final class Backoff {
  /** The longest back-off. A producer's is shorter, as its caller is waiting. */
  public static final long PRODUCER_NANOS = 30_000;

  public static final long CONSUMER_NANOS = 120_000;

  private static final long FIRST_PAUSE_NANOS = 1_000;

  /** Up to two pauses are lost once the other thread has stopped. Each check costs it one miss. */
  private static final long MAX_PAUSE_NANOS = 4_000;

  /**
   * About what contention costs per operation. A thread slower than this gains from a second one.
   */
  private static final long CONTENTION_NANOS = 300;

  private static final int MIN_LEAD = 32;
  private static final long LEAD_NANOS_PER_ELEMENT = 50;

  private Backoff() {}

  /** Backs off while the consumers are quick, if they have many elements left. */
  public static void letConsumersLead(PaddedLong progress, long elements, long maxNanos) {
    if (elements >= MIN_LEAD) {
      long nanos = Math.min(elements * LEAD_NANOS_PER_ELEMENT, PRODUCER_NANOS);
      whileAdvancing(progress, Math.min(nanos, maxNanos));
    }
  }

  /** Yields while the other thread keeps raising {@code progress}, by one for each operation. */
  public static void whileAdvancing(PaddedLong progress, long maxNanos) {
    boolean virtual = Spinner.isOnVirtualThread();
    long start = System.nanoTime();
    long lastCheck = start;
    long lastIndex = progress.getOpaque();
    for (long pause = FIRST_PAUSE_NANOS;
        lastCheck - start + pause <= maxNanos;
        pause = Math.min(2 * pause, MAX_PAUSE_NANOS)) {
      long now;
      do {
        if (virtual) {
          Thread.onSpinWait();
        } else {
          Thread.yield();
        }
        now = System.nanoTime();
      } while (now - lastCheck < pause);
      long index = progress.getOpaque();
      if ((index - lastIndex) * CONTENTION_NANOS < now - lastCheck) {
        return;
      }
      lastCheck = now;
      lastIndex = index;
    }
  }
}
