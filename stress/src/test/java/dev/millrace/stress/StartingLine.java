package dev.millrace.stress;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Sets two threads off together. jcstress lines its actors up only once in many samples, and an
 * actor that has parked is left behind for all the rest.
 *
 * <p>It only makes a collision likely. No test depends on it for its outcome.
 */
public final class StartingLine {
  private static final long YIELD_AFTER_NANOS =
      Runtime.getRuntime().availableProcessors() > 1 ? 200_000 : 0;
  private static final long GO_ALONE_AFTER_NANOS = 500_000;

  private final AtomicInteger arrived = new AtomicInteger();

  /** Waits for the other thread, and then for a random lag, so that the samples sweep the race. */
  public void cross(int maxLagNanos) {
    int lag = ThreadLocalRandom.current().nextInt(maxLagNanos + 1);
    long start = System.nanoTime();
    arrived.incrementAndGet();
    for (long waited = 0;
        arrived.get() < 2 && waited < GO_ALONE_AFTER_NANOS;
        waited = System.nanoTime() - start) {
      if (waited > YIELD_AFTER_NANOS) {
        Thread.yield();
      }
    }
    long go = System.nanoTime() + lag;
    while (System.nanoTime() - go < 0) {
      Thread.onSpinWait();
    }
  }
}
