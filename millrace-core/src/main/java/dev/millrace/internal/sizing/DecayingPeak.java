package dev.millrace.internal.sizing;

/**
 * The most threads that were needed lately. The value is kept for a while and then decays
 * exponentially. If bursts recur, it is kept for twice the time between them, so that the next
 * burst finds its threads started.
 */
final class DecayingPeak {
  private static final double MIN_MEMORY_SECONDS = 2;
  private static final double MAX_MEMORY_SECONDS = 60;
  private static final double DECAY_SECONDS = 10;

  private double threads;
  private double reachedAt;
  private double memorySeconds = MIN_MEMORY_SECONDS;

  /** Takes in the threads needed at a time, and those that the mean load would need. */
  void update(double time, int needed, double meanNeeded) {
    double current = at(time);
    boolean recurs = Math.min(needed, current) > 2 * meanNeeded && 2 * needed > current;
    if (needed < current && !recurs) {
      return;
    }
    double gap = time - reachedAt;
    if (gap > MAX_MEMORY_SECONDS) {
      memorySeconds = MIN_MEMORY_SECONDS;
    } else if (recurs) {
      memorySeconds = Math.min(Math.max(memorySeconds, 2 * gap), MAX_MEMORY_SECONDS);
    }
    threads = Math.max(needed, current);
    reachedAt = time;
  }

  double at(double time) {
    return threads * Math.exp(-Math.max(time - reachedAt - memorySeconds, 0) / DECAY_SECONDS);
  }

  /** Returns for how long the peak is kept, and an idle pool keeps its limit. */
  double memorySeconds() {
    return memorySeconds;
  }
}
