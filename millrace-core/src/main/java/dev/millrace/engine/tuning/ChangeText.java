package dev.millrace.engine.tuning;

import dev.millrace.internal.support.Text;
import dev.millrace.settings.SettingsException;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads changes as an operator types them: {@code core-threads=8, max-threads=16}. */
public final class ChangeText {
  private ChangeText() {}

  /** Returns the text of each key's value, in the order given. */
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
}
