package dev.millrace.internal.sizing;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the controller may choose from.
 *
 * @param min the lowest limit, at least 1
 * @param max the highest limit
 * @param start the limit of a pool that knows nothing about its work; moved between the two
 * @param cpus how many CPUs the process may use
 */
public record Bounds(int min, int max, int start, int cpus) {
  /** Brings the minimum and the start into range. */
  public Bounds {
    min = Math.max(min, 1);
    start = Math.max(min, Math.min(start, max));
  }

  int clamp(double threads) {
    return (int) Math.max(min, Math.min(Math.round(threads), max));
  }

  /** Written out: on Java 17 a record's generated one keeps its class loader from unloading. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Bounds that
        && min == that.min
        && max == that.max
        && start == that.start
        && cpus == that.cpus;
  }

  @Override
  public int hashCode() {
    return Objects.hash(min, max, start, cpus);
  }
}
