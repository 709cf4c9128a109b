package dev.millrace;

import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.config.LaneConfig;
import dev.millrace.engine.config.PoolConfig;
import java.time.Duration;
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

  private LaneOptions() {}

  /** Calls the user's code, and returns a change that sets only the options that it has given. */
  static Consumer<PoolConfig.Builder> changeOf(String lane, Consumer<LaneOptions> options) {
    LaneConfig.checkName(lane);
    LaneOptions given = new LaneOptions();
    Objects.requireNonNull(options, "options").accept(given);
    return next -> next.setLane(lane, given.over(next.lanes.getOrDefault(lane, LaneConfig.NONE)));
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
    return this;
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
    return this;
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
    return this;
  }

  /** As {@link ExecutorBuilder#maxQueueDelay}, in place of the pool's. It must be positive. */
  public LaneOptions maxQueueDelay(Duration delay) {
    maxQueueDelayNanos = ConfigRules.positiveNanos("maxQueueDelay", delay);
    return this;
  }
}
