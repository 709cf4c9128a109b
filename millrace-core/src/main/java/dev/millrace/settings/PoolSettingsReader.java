package dev.millrace.settings;

import dev.millrace.internal.support.LaneBounds;
import dev.millrace.internal.support.Text;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Collects the settings of one pool from text, and refuses any that is given twice. */
final class PoolSettingsReader {
  private final Map<Setting<?>, Object> values = new HashMap<>();

  /** The key under which each value was given, as the user wrote it, for error messages. */
  private final Map<Setting<?>, String> rawKeys = new HashMap<>();

  private final Set<String> lanes = new HashSet<>();

  /** Adds the setting that a key names, relative to the pool. */
  void add(String key, String text) {
    Setting<?> setting = Setting.findWithLanes(key);
    if (setting == null) {
      throw Hints.unknownKey(key, text, Hints.forKeyWithLanes(key));
    }
    add(setting, key, text);
  }

  void add(Setting<?> setting, String rawKey, String text) {
    Object value = setting.read(rawKey, text);
    if (setting.lane != null && lanes.add(setting.lane) && lanes.size() > LaneBounds.MAX_LANES) {
      throw new SettingsException(
          "%s names one lane too many: a pool has at most %d."
              .formatted(Text.oneLine(rawKey), LaneBounds.MAX_LANES));
    }
    for (Setting<?> target : setting.targets()) {
      String earlier = rawKeys.put(target, rawKey);
      if (earlier != null) {
        throw new SettingsException(
            "%s (\"%s\") and %s (\"%s\") both set %s. Keep one."
                .formatted(
                    Text.oneLine(earlier),
                    target.print(values.getOrDefault(target, value)),
                    Text.oneLine(rawKey),
                    Text.oneLine(text),
                    target));
      }
      values.put(target, value);
    }
  }

  PoolSettings settings() {
    return new PoolSettings(values);
  }
}
