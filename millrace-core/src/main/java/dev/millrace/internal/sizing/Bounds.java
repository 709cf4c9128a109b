package dev.millrace.internal.sizing;

/**
 * The range in which the controller may set the limit.
 *
 * @param min the lowest limit, at least 1
 * @param max the highest limit
 * @param start the limit of a pool that knows nothing about its work; clamped to the range
 * @param cpus how many CPUs the process may use
 * @param delaySeconds the pool's {@code maxQueueDelay}, or 0
 */
public record Bounds(int min, int max, int start, int cpus, double delaySeconds) {
  /** Brings the minimum and the start into range. */
  public Bounds {
    min = Math.max(min, 1);
    assert min <= max : min + " > " + max;
    start = Math.max(min, Math.min(start, max));
  }

  int clamp(double threads) {
    return (int) Math.max(min, Math.min(Math.round(threads), max));
  }

  /** Used instead of the generated equals, which on Java 17 keeps the class loader alive. */
  boolean isSameAs(Bounds other) {
    return min == other.min
        && max == other.max
        && start == other.start
        && cpus == other.cpus
        && delaySeconds == other.delaySeconds;
  }
}
