package dev.millrace.settings;

import static dev.millrace.settings.PoolSettingsReader.unknownKey;

import dev.millrace.internal.support.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Routes each key of a {@link SettingsDocument} to the defaults or to a pool. */
final class DocumentReader {
  private static final List<String> SECTIONS = List.of("pools", "defaults", "version");

  /** A setting's key is one word between dots, or three for an alarm's. */
  private static final int MAX_KEY_WORDS = 3;

  /** Below this {@link Split#distance}, a word is taken for a misspelt key. */
  private static final double TYPO_DISTANCE = 0.25;

  final PoolSettingsReader defaults = new PoolSettingsReader();
  final Map<String, PoolSettingsReader> pools = new LinkedHashMap<>();

  void add(String key, String text) {
    String[] path = key.strip().split("\\.", 3);
    String section = path.length > 1 ? Spelling.normalize(path[1]) : "pools";
    String rest = path.length > 2 ? path[2] : "";
    if (!Spelling.normalize(path[0]).equals("millrace") || !SECTIONS.contains(section)) {
      String nearest = "millrace." + Spelling.nearest(section, SECTIONS);
      throw unknownKey(key, text, rest.isEmpty() ? nearest : nearest + "." + rest);
    }
    if (section.equals("version")) {
      checkVersion(key, rest, text);
    } else if (rest.isEmpty() && text.isBlank()) {
      return; // A heading with nothing under it.
    } else if (section.equals("pools")) {
      addToPool(key, rest, text);
    } else if (!(text.isBlank() && isHeading(rest))) {
      defaults.add("millrace.defaults.", rest, key, text);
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
        poolReader(key, split.pool()).add(setting, key, text);
        return;
      }
      if (text.isBlank() && isHeading(split.setting())) {
        poolReader(key, split.pool());
        return;
      }
    }
    if (text.isBlank() && splits.stream().noneMatch(Split::isLikeASetting)) {
      poolReader(key, nameAndSetting);
      return;
    }
    Split likeliest =
        splits.stream()
            .min(Comparator.comparingDouble(Split::distance))
            .orElse(new Split("NAME", nameAndSetting));
    String nearest = likeliest.pool() + "." + Setting.nearestKey(likeliest.setting());
    throw unknownKey(key, text, "millrace.pools." + nearest);
  }

  /** Returns whether it is a parent of keys, like {@code alarms}, which YAML may leave empty. */
  private static boolean isHeading(String key) {
    return anyKeyStartsWith(Spelling.normalize(key) + ".");
  }

  private static boolean anyKeyStartsWith(String prefix) {
    return Setting.all().stream()
        .anyMatch(each -> Spelling.normalize(each.key()).startsWith(prefix));
  }

  private PoolSettingsReader poolReader(String key, String pool) {
    if (!Text.isName(pool)) {
      throw new SettingsException(
          Text.oneLine(key) + " does not name a pool: a name is one short line that is not blank.");
    }
    return pools.computeIfAbsent(pool, unused -> new PoolSettingsReader());
  }

  /** One way to divide {@code NAME.KEY}, which is ambiguous because both parts may hold dots. */
  private record Split(String pool, String setting) {
    /** A typo, or a line that was cut off, must not pass for the bare name of a pool. */
    boolean isLikeASetting() {
      return distance() < TYPO_DISTANCE || anyKeyStartsWith(Spelling.normalize(setting));
    }

    /** Returns how unlike any key the setting is, from 0 to 1. */
    double distance() {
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
