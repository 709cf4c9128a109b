package dev.millrace;

import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.config.LaneConfig;
import dev.millrace.engine.config.PoolConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * The limits of a {@link Lane}. By default it has none of its own.
 *
 * <pre>{@code
 * MillraceExecutor pool =
 *     MillraceExecutor.builder("orders")
 *         .lane("partner", lane -> lane.maxConcurrency(10).maxRate(500).queueCapacity(200))
 *         .build();
 * }</pre>
 *
 * <p>{@link MillraceExecutor#lane(String, Consumer)} changes them while the pool runs. To lift a
 * limit, {@linkplain RegisteredPool#retune(String, String) retune} it, as in {@code
 * lanes.partner.max-rate=none}.
 */
public final class LaneOptions {
  // Zero, or for the capacity -1, leaves the setting as it is.
  private int maxConcurrency;
  private double maxRate;
  private int queueCapacity = -1;
  private long maxQueueDelayNanos;

  private final String lane;

  /** The keys of the options that have been given. */
  final List<String> keys = new ArrayList<>();

  private LaneOptions(String lane) {
    this.lane = lane;
  }

  /** Calls the user's code, and returns the options that it has given. */
  static LaneOptions of(String lane, Consumer<LaneOptions> options) {
    LaneConfig.checkName(lane);
    LaneOptions given = new LaneOptions(lane);
    Objects.requireNonNull(options, "options").accept(given);
    return given;
  }

  /** Sets only the options that have been given. */
  void applyTo(PoolConfig.Builder next) {
    next.setLane(lane, over(next.lanes.getOrDefault(lane, LaneConfig.NONE)));
  }

  private LaneOptions gave(String word) {
    keys.add("lanes." + lane + "." + word);
    return this;
  }

  private LaneConfig over(LaneConfig old) {
    return new LaneConfig(
        maxConcurrency > 0 ? maxConcurrency : old.maxConcurrency(),
        maxRate > 0 ? maxRate : old.maxRate(),
        queueCapacity >= 0 ? queueCapacity : old.queueCapacity(),
        maxQueueDelayNanos > 0 ? maxQueueDelayNanos : old.maxQueueDelayNanos());
  }

  /**
   * Limits how many of the lane's tasks run at once.
   *
   * @param tasks 1 or more; no limit by default
   * @return these options
   * @throws IllegalArgumentException if it is less than 1
   */
  public LaneOptions maxConcurrency(int tasks) {
    if (tasks < 1) {
      throw new IllegalArgumentException("maxConcurrency must be 1 or more, but was " + tasks);
    }
    maxConcurrency = tasks;
    return gave("max-concurrency");
  }

  /**
   * Limits how many of the lane's tasks start in any one second. The starts are evenly spaced.
   *
   * @param startsPerSecond from 0.001 to a billion; no limit by default
   * @return these options
   * @throws IllegalArgumentException if it is out of range or NaN
   */
  public LaneOptions maxRate(double startsPerSecond) {
    if (!(startsPerSecond >= LaneConfig.MIN_RATE && startsPerSecond <= LaneConfig.MAX_RATE)) {
      throw new IllegalArgumentException(
          "maxRate must be from 0.001 to 1000000000 starts a second, but was " + startsPerSecond);
    }
    maxRate = startsPerSecond;
    return gave("max-rate");
  }

  /**
   * Limits how many tasks wait in the lane. They count in the pool's {@code queueCapacity} too,
   * which by default is the only limit.
   *
   * @param capacity 0 or more. With 0, a task is accepted only if it can start.
   * @return these options
   * @throws IllegalArgumentException if it is negative
   */
  public LaneOptions queueCapacity(int capacity) {
    if (capacity < 0) {
      throw new IllegalArgumentException("queueCapacity must be 0 or more, but was " + capacity);
    }
    queueCapacity = capacity;
    return gave("queue-capacity");
  }

  /**
   * Refuses work that would wait too long in this lane, as {@link ExecutorBuilder#maxQueueDelay}
   * describes.
   *
   * @param delay a positive time; the pool's by default
   * @return these options
   * @throws IllegalArgumentException if it is zero or negative
   */
  public LaneOptions maxQueueDelay(Duration delay) {
    maxQueueDelayNanos = ConfigRules.positiveNanos("maxQueueDelay", delay);
    return gave("max-queue-delay");
  }
}
