package dev.millrace.settings;

import dev.millrace.internal.support.Text;
import java.time.Duration;
import java.util.List;

/**
 * The {@link Setting}s of one of a pool's lanes. Their keys are {@code lanes.LANE.KEY}, such as
 * {@code lanes.partner.max-rate}. All are live, and are {@code none} by default.
 */
public final class LaneKeys {
  private final String lane;

  private LaneKeys(String lane) {
    this.lane = lane;
  }

  /**
   * Returns the settings of the lane with this name.
   *
   * @throws SettingsException if no lane can have that name
   */
  public static LaneKeys of(String lane) {
    return of(lane, "\"" + lane + "\"");
  }

  /** An error quotes {@code rawKey}, the key as the user wrote it. */
  static LaneKeys of(String lane, String rawKey) {
    if (!Text.isLaneName(lane)) {
      throw new SettingsException(
          Text.oneLine(rawKey) + " does not name a lane: a name is " + Text.A_LANE_NAME + ".");
    }
    return new LaneKeys(lane);
  }

  /** Returns how many of its tasks may run at once; {@code Integer.MAX_VALUE} for no limit. */
  public Setting<Integer> maxConcurrency() {
    return Setting.ofLane(
        lane, "max-concurrency", Format.LIMIT_FROM_1, "How many of its tasks may run at once.");
  }

  /** Returns how many of its tasks may start in a second; zero for no limit. */
  public Setting<Double> maxRate() {
    return Setting.ofLane(
        lane, "max-rate", Format.RATE, "How many of its tasks may start in a second.");
  }

  /** Returns how many of its tasks may wait; {@code Integer.MAX_VALUE} for no limit of its own. */
  public Setting<Integer> queueCapacity() {
    return Setting.ofLane(
        lane,
        "queue-capacity",
        Format.LIMIT_FROM_0,
        "How many of its tasks may wait. They count in the pool's capacity too.");
  }

  /** Returns the longest wait that a new task may expect; zero for the pool's. */
  public Setting<Duration> maxQueueDelay() {
    return Setting.ofLane(
        lane,
        "max-queue-delay",
        Format.TIME_LIMIT,
        "The longest wait that a new task may expect. With none, the pool's applies.");
  }

  /** Returns all four. */
  public List<Setting<?>> all() {
    return List.of(maxConcurrency(), maxRate(), queueCapacity(), maxQueueDelay());
  }
}
