package dev.millrace.config;

import dev.millrace.settings.SettingsException;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** Reads the properties format. */
final class PropertiesReader {
  private PropertiesReader() {}

  static Entries read(String text) throws IOException {
    List<Map.Entry<String, String>> lines = new ArrayList<>();
    // A plain Properties would keep only the last of two values, and forget their order.
    @SuppressWarnings("serial") // Never serialized.
    Properties parser =
        new Properties() {
          @Override
          public synchronized @Nullable Object put(Object key, Object value) {
            lines.add(Map.entry((String) key, (String) value));
            return null;
          }
        };
    try {
      parser.load(new StringReader(text));
    } catch (IllegalArgumentException e) {
      throw new SettingsException("It is not in the properties format: " + e.getMessage());
    }

    Entries entries = new Entries();
    for (Map.Entry<String, String> line : lines) {
      if (Entries.isUnderRoot(line.getKey())) {
        entries.add(line.getKey(), line.getValue());
      }
    }
    return entries;
  }
}
