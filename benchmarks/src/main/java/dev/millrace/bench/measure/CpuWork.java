package dev.millrace.bench.measure;

import org.openjdk.jmh.infra.Blackhole;

/**
 * Sizes a fixed amount of CPU work. A task that spun until a deadline would do less work whenever
 * it was preempted, and so hide the cost of too many threads.
 */
public final class CpuWork {
  private static final int TOKENS = 20_000;
  private static final int ATTEMPTS = 5_000;

  private CpuWork() {}

  /** Returns how many tokens {@link Blackhole#consumeCPU} uses up in a microsecond, undisturbed. */
  public static long calibrateTokensPerMicro() {
    long fastestNanos = Long.MAX_VALUE;
    for (int i = 0; i < ATTEMPTS; i++) {
      long start = System.nanoTime();
      Blackhole.consumeCPU(TOKENS);
      fastestNanos = Math.min(fastestNanos, System.nanoTime() - start);
    }
    return Math.round(TOKENS * 1e3 / fastestNanos);
  }
}
