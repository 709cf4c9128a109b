package dev.millrace.config;

import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** The flat keys of one document, as a reader of either format finds them. */
final class Entries {
  private static final String ROOT = "millrace";
  private static final int MAX_SHOWN = 200;

  private final Map<String, String> values = new LinkedHashMap<>();

  /**
   * Returns whether a key is under {@code millrace}. Others belong to the application.
   *
   * @throws SettingsException if it is under a misspelling of {@code millrace}
   */
  static boolean isOurs(String key) {
    int dot = key.indexOf('.');
    String root = (dot < 0 ? key : key.substring(0, dot)).toLowerCase(Locale.ROOT);
    if (root.equals(ROOT)) {
      return true;
    }
    if (differsFromRootInOnePlace(root)) {
      throw new SettingsException(shown(key) + " is not a key. Did you mean millrace?");
    }
    return false;
  }

  void add(String key, String value) {
    String earlier = values.putIfAbsent(key, value);
    if (earlier != null) {
      throw new SettingsException(
          "%s is given twice, as \"%s\" and as \"%s\". Keep one."
              .formatted(shown(key), shown(earlier), shown(value)));
    }
  }

  SettingsDocument toDocument() {
    // All that is left of a file whose keys have lost their indentation.
    if (values.keySet().stream().allMatch(ROOT::equalsIgnoreCase)) {
      throw new SettingsException(
          "It has no key under \"millrace\". To withdraw every setting, leave millrace.pools with"
              + " no value.");
    }
    return SettingsDocument.of(values);
  }

  /** Returns a document's own text as part of a message, which is one short line. */
  static String shown(String text) {
    String start = text.length() > MAX_SHOWN ? text.substring(0, MAX_SHOWN) + "..." : text;
    return start.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " ");
  }

  /** Returns whether at most two neighbouring letters were added, left out or replaced. */
  private static boolean differsFromRootInOnePlace(String word) {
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
