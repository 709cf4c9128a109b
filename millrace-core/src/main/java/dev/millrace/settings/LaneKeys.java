package dev.millrace.settings;

import dev.millrace.internal.support.Text;
import java.time.Duration;
import java.util.List;

/**
 * The {@link Setting}s of one of a pool's {@linkplain dev.millrace.Lane lanes}. Their keys are
 * {@code lanes.LANE.KEY}, such as {@code lanes.partner.max-rate}. All can change while the pool
 * runs, and are {@code none} by default.
 *
 * <pre>{@code
 * PoolSettings limits = PoolSettings.empty().with(LaneKeys.of("partner").maxRate(), 500.0);
 * }</pre>
 */
public final class LaneKeys {
  private final String lane;

  private LaneKeys(String lane) {
    this.lane = lane;
  }

  /**
   * Gets the settings of one lane, which need not exist.
   *
   * @param lane its name: one line of up to 200 characters, with no dot, comma or equals sign and
   *     no space at either end
   * @return its settings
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

  /**
   * {@return the setting for how many of its tasks may run at once} {@code Integer.MAX_VALUE} is no
   * limit.
   */
  public Setting<Integer> maxConcurrency() {
    return Setting.ofLane(
        lane, "max-concurrency", Format.LIMIT_FROM_1, "How many of its tasks may run at once.");
  }

  /** {@return the setting for how many of its tasks may start in a second} Zero is no limit. */
  public Setting<Double> maxRate() {
    return Setting.ofLane(
        lane, "max-rate", Format.RATE, "How many of its tasks may start in a second.");
  }

  /**
   * {@return the setting for how many of its tasks may wait} {@code Integer.MAX_VALUE} leaves only
   * the pool's limit.
   */
  public Setting<Integer> queueCapacity() {
    return Setting.ofLane(
        lane,
        "queue-capacity",
        Format.LIMIT_FROM_0,
        "How many of its tasks may wait. They count in the pool's capacity too.");
  }

  /**
   * {@return the setting for the longest wait that a new task may expect} With zero, the pool's
   * applies.
   */
  public Setting<Duration> maxQueueDelay() {
    return Setting.ofLane(
        lane,
        "max-queue-delay",
        Format.TIME_LIMIT,
        "The longest wait that a new task may expect. With none, the pool's applies.");
  }

  /** {@return the lane's four settings} */
  public List<Setting<?>> all() {
    return List.of(maxConcurrency(), maxRate(), queueCapacity(), maxQueueDelay());
  }
}
