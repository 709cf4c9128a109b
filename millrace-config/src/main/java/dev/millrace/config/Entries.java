package dev.millrace.config;

import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Collects one document's dotted keys and their values, from either format. */
final class Entries {
  private static final String ROOT = "millrace";
  private static final int MAX_QUOTED_CHARS = 200;
  private static final Pattern NUMBER = Pattern.compile("\\d{1,5}(ms|[smhd%])?");

  private final Map<String, String> values = new LinkedHashMap<>();

  /**
   * Returns whether a key is under {@code millrace}. Others belong to the application.
   *
   * @throws SettingsException if it is under a misspelling of {@code millrace}
   */
  static boolean isUnderRoot(String key) {
    int dot = key.indexOf('.');
    String root = (dot < 0 ? key : key.substring(0, dot)).toLowerCase(Locale.ROOT);
    if (root.equals(ROOT)) {
      return true;
    }
    if (isMisspelledRoot(root)) {
      throw new SettingsException(abbreviate(key) + " is not a key. Did you mean millrace?");
    }
    return false;
  }

  void add(String key, String value) {
    String earlier = values.putIfAbsent(key, value);
    if (earlier != null) {
      // The key has not been checked yet, and may be that of a password.
      boolean plain = NUMBER.matcher(earlier).matches() && NUMBER.matcher(value).matches();
      String both = plain ? ", as \"%s\" and as \"%s\"".formatted(earlier, value) : "";
      throw new SettingsException(abbreviate(key) + " is given twice" + both + ". Keep one.");
    }
  }

  SettingsDocument toDocument() {
    // If a YAML file has lost its indentation, only an empty "millrace" key gets here.
    if (values.keySet().stream().allMatch(ROOT::equalsIgnoreCase)) {
      throw new SettingsException(
          "It has no key under \"millrace\". To withdraw every setting, leave millrace.pools with"
              + " no value.");
    }
    return SettingsDocument.of(values);
  }

  /** Shortens text from a document to one line, for use in a message. */
  static String abbreviate(String text) {
    String start =
        text.length() > MAX_QUOTED_CHARS ? text.substring(0, MAX_QUOTED_CHARS) + "..." : text;
    return start.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " ");
  }

  /** Returns whether a word is {@code millrace} with a typo in up to two adjacent letters. */
  private static boolean isMisspelledRoot(String word) {
    for (int start = 0; start <= ROOT.length() - 2; start++) {
      String before = ROOT.substring(0, start);
      String after = ROOT.substring(start + 2);
      int between = word.length() - before.length() - after.length();
      if (between >= 0 && between <= 4 && word.startsWith(before) && word.endsWith(after)) {
        return true;
      }
    }
    return false;
  }
}
