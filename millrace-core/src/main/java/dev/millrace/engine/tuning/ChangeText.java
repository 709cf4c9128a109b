package dev.millrace.engine.tuning;

import dev.millrace.internal.support.Text;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Changes as text: as an operator types them, and as the log and the observers get them. */
public final class ChangeText {
  private ChangeText() {}

  /** Splits a text such as {@code core-threads=8, max-threads=16}, and keeps its order. */
  public static Map<String, String> split(String changes) {
    Map<String, String> texts = new LinkedHashMap<>();
    for (String change : changes.strip().split("[,\n]", -1)) {
      String[] keyAndValue = change.split("=", 2);
      if (keyAndValue.length < 2 || texts.put(keyAndValue[0].strip(), keyAndValue[1]) != null) {
        throw new SettingsException(
            "Expected each key once, as in \"core-threads=8, max-threads=16\", but found \""
                + Text.oneLine(change.strip())
                + "\".");
      }
    }
    return texts;
  }

  /** Returns the keys whose text is blank. */
  static List<Setting<?>> withdrawn(Map<String, String> texts) {
    return texts.entrySet().stream()
        .filter(text -> text.getValue().isBlank())
        .<Setting<?>>map(text -> Setting.named(text.getKey()))
        .toList();
  }

  /** Returns the values that are not blank. */
  static PoolSettings given(Map<String, String> texts) {
    Map<String, String> given = new LinkedHashMap<>(texts);
    given.values().removeIf(String::isBlank);
    return PoolSettings.of(given);
  }

  /** Returns a change for each key that has a value in both, and not the same. */
  static List<SettingsChange> describe(
      String pool, PoolSettings before, PoolSettings after, String source) {
    Map<String, String> from = before.asMap();
    List<SettingsChange> changes = new ArrayList<>();
    for (Map.Entry<String, String> to : after.asMap().entrySet()) {
      String old = from.getOrDefault(to.getKey(), to.getValue());
      if (!old.equals(to.getValue())) {
        changes.add(new SettingsChange(pool, to.getKey(), old, to.getValue(), source));
      }
    }
    return List.copyOf(changes);
  }
}
