package dev.millrace.settings;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Settings written as {@code key=value} lines. */
final class Texts {
  private Texts() {}

  static Map<String, String> map(String... lines) {
    Map<String, String> texts = new LinkedHashMap<>();
    for (String line : lines) {
      texts.put(line.substring(0, line.indexOf('=')), line.substring(line.indexOf('=') + 1));
    }
    return texts;
  }

  static PoolSettings settings(String... lines) {
    return PoolSettings.of(map(lines));
  }

  /** Each line follows {@code millrace.}. */
  static SettingsDocument document(String... lines) {
    return SettingsDocument.of(
        map(Stream.of(lines).map(line -> "millrace." + line).toArray(String[]::new)));
  }
}
