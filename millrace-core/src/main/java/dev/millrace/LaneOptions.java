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
 * The limits of a {@link Lane}. By default it has none of its own. A bad value throws an {@link
 * IllegalArgumentException} at once, which names the setting and the value.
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

  /** Sets how many of the lane's tasks may run at once: 1 or more. */
  public LaneOptions maxConcurrency(int tasks) {
    if (tasks < 1) {
      throw new IllegalArgumentException("maxConcurrency must be 1 or more, but was " + tasks);
    }
    maxConcurrency = tasks;
    return gave("max-concurrency");
  }

  /**
   * Sets how many tasks may start in any one second, from 0.001 to a billion. The starts are evenly
   * spaced.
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
   * Sets how many tasks may wait in the lane. With 0, a task is accepted only if it can start. They
   * count in the pool's {@code queueCapacity} too.
   */
  public LaneOptions queueCapacity(int capacity) {
    if (capacity < 0) {
      throw new IllegalArgumentException("queueCapacity must be 0 or more, but was " + capacity);
    }
    queueCapacity = capacity;
    return gave("queue-capacity");
  }

  /** As {@link ExecutorBuilder#maxQueueDelay}, in place of the pool's. It must be positive. */
  public LaneOptions maxQueueDelay(Duration delay) {
    maxQueueDelayNanos = ConfigRules.positiveNanos("maxQueueDelay", delay);
    return gave("max-queue-delay");
  }
}
