package dev.millrace.settings;

import dev.millrace.internal.support.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Collects the settings of one pool from text, and refuses any that is given twice. */
final class Section {
  private final Map<Setting<?>, Object> values = new HashMap<>();

  /** The key under which each was given, as it was typed. */
  private final Map<Setting<?>, String> typedAs = new HashMap<>();

  void add(Setting<?> setting, String typed, String text) {
    Object value = setting.read(typed, text);
    for (Setting<?> part : partsOf(setting)) {
      String earlier = typedAs.put(part, typed);
      if (earlier != null) {
        throw new SettingsException(
            "%s (\"%s\") and %s (\"%s\") both set %s. Keep one."
                .formatted(
                    Text.oneLine(earlier),
                    part.print(values.getOrDefault(part, value)),
                    Text.oneLine(typed),
                    Text.oneLine(text),
                    part));
      }
      values.put(part, value);
    }
  }

  /** Returns the settings that hold a setting's value: two for the shorthand, else itself. */
  static List<Setting<?>> partsOf(Setting<?> setting) {
    return setting == Setting.THREADS
        ? List.of(Setting.CORE_THREADS, Setting.MAX_THREADS)
        : List.of(setting);
  }

  PoolSettings settings() {
    return new PoolSettings(values);
  }
}
