package dev.millrace.settings;

import dev.millrace.internal.support.Text;
import java.util.HashMap;
import java.util.Map;

/** Collects the settings of one pool from text, and refuses any that is given twice. */
final class PoolSettingsReader {
  private final Map<Setting<?>, Object> values = new HashMap<>();

  /** The key under which each value was given, as the user wrote it, for error messages. */
  private final Map<Setting<?>, String> rawKeys = new HashMap<>();

  /** Adds the setting that {@code key} names. An error suggests a key under {@code prefix}. */
  void add(String prefix, String key, String rawKey, String text) {
    Setting<?> setting = Setting.find(key);
    if (setting == null) {
      throw unknownKey(rawKey, text, prefix + Setting.nearestKey(key));
    }
    add(setting, rawKey, text);
  }

  void add(Setting<?> setting, String rawKey, String text) {
    Object value = setting.read(rawKey, text);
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

  static SettingsException unknownKey(String rawKey, String text, String suggestion) {
    return new SettingsException(
        "%s (\"%s\") is not a setting. Did you mean %s?"
            .formatted(Text.oneLine(rawKey), Text.oneLine(text), Text.oneLine(suggestion)));
  }
}
