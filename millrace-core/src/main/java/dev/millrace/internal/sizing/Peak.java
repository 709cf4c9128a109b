package dev.millrace.internal.sizing;

/**
 * The most threads that were needed lately. It stands for a while and then fades. If bursts recur,
 * it stands for twice the time between them, so that the next finds its threads started.
 */
final class Peak {
  private static final double MIN_MEMORY_SECONDS = 2;
  private static final double MAX_MEMORY_SECONDS = 60;
  private static final double FADE_SECONDS = 10;

  private double threads;
  private double reachedAt;
  private double memorySeconds = MIN_MEMORY_SECONDS;

  /** Takes in the threads needed at a time, and those that the mean load would need. */
  void learn(double time, int needed, double usual) {
    double present = at(time);
    boolean recurs = Math.min(needed, present) > 2 * usual && 2 * needed > present;
    if (needed < present && !recurs) {
      return;
    }
    double gap = time - reachedAt;
    if (gap > MAX_MEMORY_SECONDS) {
      memorySeconds = MIN_MEMORY_SECONDS;
    } else if (recurs) {
      memorySeconds = Math.min(Math.max(memorySeconds, 2 * gap), MAX_MEMORY_SECONDS);
    }
    threads = Math.max(needed, present);
    reachedAt = time;
  }

  double at(double time) {
    return threads * Math.exp(-Math.max(time - reachedAt - memorySeconds, 0) / FADE_SECONDS);
  }

  /** Returns for how long the peak stands, and an idle pool keeps its limit. */
  double memorySeconds() {
    return memorySeconds;
  }
}
