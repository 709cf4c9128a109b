package dev.millrace.engine.config;

import dev.millrace.internal.support.LaneBounds;
import dev.millrace.internal.support.Text;
import java.util.Objects;

/**
 * The limits of one lane.
 *
 * @param maxConcurrency how many tasks may run at once; {@code Integer.MAX_VALUE} for no limit
 * @param maxRate how many may start in a second; 0 for no limit
 * @param queueCapacity how many may wait; {@code Integer.MAX_VALUE} for no limit of its own
 * @param maxQueueDelayNanos the longest wait that a new task may expect; 0 for the pool's
 */
public record LaneConfig(
    int maxConcurrency, double maxRate, int queueCapacity, long maxQueueDelayNanos) {
  public static final LaneConfig NONE = new LaneConfig(Integer.MAX_VALUE, 0, Integer.MAX_VALUE, 0);

  /** The most lanes that a pool may have. */
  public static final int MAX_LANES = LaneBounds.MAX_LANES;

  public static final double MIN_RATE = LaneBounds.MIN_RATE;
  public static final double MAX_RATE = LaneBounds.MAX_RATE;

  /** Throws unless the name can be a lane's, and so part of a setting's key. */
  public static void checkName(String name) {
    if (!Text.isLaneName(Objects.requireNonNull(name, "name"))) {
      throw new IllegalArgumentException(
          "A lane's name must be " + Text.A_LANE_NAME + ", but was \"" + Text.oneLine(name) + "\"");
    }
  }
}
