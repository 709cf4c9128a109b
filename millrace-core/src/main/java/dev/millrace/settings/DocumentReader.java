package dev.millrace.settings;

import dev.millrace.internal.support.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Sorts the keys of a {@link SettingsDocument} into its sections. */
final class DocumentReader {
  private static final List<String> BRANCHES = List.of("pools", "defaults", "version");

  /** A setting's key is one word between dots, or three for an alarm's. */
  private static final int MAX_KEY_WORDS = 3;

  private static final double LIKE_A_KEY = 0.25;

  final Section defaults = new Section();
  final Map<String, Section> pools = new LinkedHashMap<>();

  void add(String key, String text) {
    String[] path = key.strip().split("\\.", 3);
    String branch = path.length > 1 ? Spelling.relaxed(path[1]) : "pools";
    String rest = path.length > 2 ? path[2] : "";
    if (!Spelling.relaxed(path[0]).equals("millrace") || !BRANCHES.contains(branch)) {
      String nearest = "millrace." + Spelling.nearest(branch, BRANCHES);
      throw PoolSettings.unknown(key, text, rest.isEmpty() ? nearest : nearest + "." + rest);
    }
    if (branch.equals("version")) {
      checkVersion(key, rest, text);
    } else if (rest.isEmpty() && text.isBlank()) {
      return; // A heading with nothing under it.
    } else if (branch.equals("pools")) {
      addToPool(key, rest, text);
    } else if (!(text.isBlank() && isHeading(rest))) {
      Setting<?> setting = Setting.find(rest);
      if (setting == null) {
        throw PoolSettings.unknown(key, text, "millrace.defaults." + Setting.nearestKey(rest));
      }
      defaults.add(setting, key, text);
    }
  }

  private static void checkVersion(String key, String rest, String text) {
    if (!rest.isEmpty() || !text.strip().equals("1")) {
      throw new SettingsException(
          "%s is \"%s\", but this release reads only millrace.version 1."
              .formatted(Text.oneLine(key), Text.oneLine(text)));
    }
  }

  private void addToPool(String key, String nameAndSetting, String text) {
    List<Split> splits = splits(nameAndSetting);
    for (Split split : splits) {
      Setting<?> setting = Setting.find(split.setting());
      if (setting != null) {
        section(key, split.pool()).add(setting, key, text);
        return;
      }
      if (text.isBlank() && isHeading(split.setting())) {
        section(key, split.pool());
        return;
      }
    }
    if (text.isBlank() && splits.stream().noneMatch(Split::isLikeASetting)) {
      section(key, nameAndSetting);
      return;
    }
    Split likeliest =
        splits.stream()
            .min(Comparator.comparingDouble(Split::doubt))
            .orElse(new Split("NAME", nameAndSetting));
    String nearest = likeliest.pool() + "." + Setting.nearestKey(likeliest.setting());
    throw PoolSettings.unknown(key, text, "millrace.pools." + nearest);
  }

  /**
   * Returns whether keys go under it, as under {@code alarms}. Removing the last leaves it bare.
   */
  private static boolean isHeading(String key) {
    String prefix = Spelling.relaxed(key) + ".";
    return Setting.all().stream()
        .anyMatch(setting -> Spelling.relaxed(setting.key()).startsWith(prefix));
  }

  private Section section(String key, String pool) {
    if (!Text.isName(pool)) {
      throw new SettingsException(
          Text.oneLine(key) + " does not name a pool: a name is one short line that is not blank.");
    }
    return pools.computeIfAbsent(pool, unused -> new Section());
  }

  /** One way to read the end of a key. */
  private record Split(String pool, String setting) {
    /** A typo, or a line that was cut off, must not pass for the bare name of a pool. */
    boolean isLikeASetting() {
      String start = Spelling.relaxed(setting);
      return doubt() < LIKE_A_KEY
          || Setting.all().stream()
              .anyMatch(each -> Spelling.relaxed(each.key()).startsWith(start));
    }

    /** Returns how unlike any key the setting is, from 0 to 1. */
    double doubt() {
      String nearest = Setting.nearestKey(setting);
      return (double) Spelling.distance(setting, nearest) / (setting.length() + nearest.length());
    }
  }

  private static List<Split> splits(String text) {
    List<Split> splits = new ArrayList<>();
    for (int dot = text.lastIndexOf('.');
        dot >= 0 && splits.size() < MAX_KEY_WORDS;
        dot = text.lastIndexOf('.', dot - 1)) {
      splits.add(new Split(text.substring(0, dot), text.substring(dot + 1)));
    }
    return splits;
  }
}
