package dev.millrace.engine.tuning;

import dev.millrace.engine.config.LaneConfig;
import dev.millrace.settings.LaneKeys;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Converts between the lanes of a config and their keys in {@link PoolSettings}. Either form may
 * leave out a lane that has no limits.
 */
final class LaneSettings {
  private LaneSettings() {}

  /** Returns all four values of each lane that has a limit. */
  static PoolSettings read(Map<String, LaneConfig> lanes) {
    return PoolSettings.merge(
        lanes.entrySet().stream()
            .filter(lane -> !lane.getValue().equals(LaneConfig.NONE))
            .map(lane -> read(lane.getKey(), lane.getValue()))
            .toList());
  }

  private static PoolSettings read(String lane, LaneConfig limits) {
    LaneKeys keys = LaneKeys.of(lane);
    return PoolSettings.empty()
        .with(keys.maxConcurrency(), limits.maxConcurrency())
        .with(keys.maxRate(), limits.maxRate())
        .with(keys.queueCapacity(), limits.queueCapacity())
        .with(keys.maxQueueDelay(), Duration.ofNanos(limits.maxQueueDelayNanos()));
  }

  /** Returns the limits of each lane that has any. */
  static Map<String, LaneConfig> toConfig(PoolSettings settings) {
    Map<String, LaneConfig> lanes = new LinkedHashMap<>();
    for (String lane : settings.lanes()) {
      LaneKeys keys = LaneKeys.of(lane);
      LaneConfig limits =
          new LaneConfig(
              settings.get(keys.maxConcurrency()).orElse(LaneConfig.NONE.maxConcurrency()),
              settings.get(keys.maxRate()).orElse(LaneConfig.NONE.maxRate()),
              settings.get(keys.queueCapacity()).orElse(LaneConfig.NONE.queueCapacity()),
              settings.get(keys.maxQueueDelay()).orElse(Duration.ZERO).toNanos());
      if (!limits.equals(LaneConfig.NONE)) {
        lanes.put(lane, limits);
      }
    }
    return Collections.unmodifiableMap(lanes);
  }

  /** Returns the settings with {@code none} for each key of the given lanes that has no value. */
  static PoolSettings filledIn(PoolSettings settings, Collection<String> lanes) {
    return PoolSettings.merge(lanes.stream().map(lane -> read(lane, LaneConfig.NONE)).toList())
        .with(settings);
  }

  static List<Setting<?>> keysOf(Collection<String> lanes) {
    return lanes.stream().flatMap(lane -> LaneKeys.of(lane).all().stream()).toList();
  }
}
