package dev.millrace.settings;

import static dev.millrace.settings.Hints.unknownKey;

import dev.millrace.internal.support.Text;
import dev.millrace.internal.text.Spelling;
import dev.millrace.internal.text.Typos;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Routes each key of a {@link SettingsDocument} to the defaults, a pool or a pool's lane. */
final class DocumentReader {
  private static final List<String> SECTIONS = List.of("pools", "defaults", "version", "lanes");

  final PoolSettingsReader defaults = new PoolSettingsReader();
  final Map<String, PoolSettingsReader> pools = new LinkedHashMap<>();

  /** The pools that are named under {@code millrace.pools}. */
  final Set<String> declared = new HashSet<>();

  void add(String key, String text) {
    String[] path = key.strip().split("\\.", 3);
    String section = path.length > 1 ? Spelling.normalize(path[1]) : "pools";
    String rest = path.length > 2 ? path[2] : "";
    if (!Spelling.normalize(path[0]).equals("millrace") || !SECTIONS.contains(section)) {
      throw unknownKey(key, text, adviceOnSection(path[0], section, rest));
    }
    if (section.equals("version")) {
      checkVersion(key, rest, text);
    } else if (rest.isEmpty() && text.isBlank()) {
      return; // A heading with nothing under it.
    } else if (section.equals("pools")) {
      addToPool(key, rest, text);
    } else if (section.equals("lanes")) {
      addToLane(key, LanePath.of(rest), text);
    } else if (!(text.isBlank() && Spelling.isHeading(rest, Setting.keys()))) {
      addToDefaults(key, rest, text);
    }
  }

  private static String adviceOnSection(String root, String section, String rest) {
    String meant = Typos.meant(section, SECTIONS);
    return meant == null || Typos.meant(root, List.of("millrace")) == null
        ? "A key starts with millrace.pools, millrace.lanes or millrace.defaults."
        : Hints.didYouMean("millrace." + meant + (rest.isEmpty() ? "" : "." + rest));
  }

  private static void checkVersion(String key, String rest, String text) {
    if (!rest.isEmpty() || !text.strip().equals("1")) {
      throw new SettingsException(
          "%s is \"%s\", but this release reads only millrace.version 1."
              .formatted(Text.oneLine(key), Text.oneLine(text)));
    }
  }

  private void addToDefaults(String key, String rest, String text) {
    Setting<?> setting = Setting.find(rest);
    if (setting != null) {
      defaults.add(setting, key, text);
      return;
    }
    LanePath path = LanePath.of(rest);
    throw path.isUnderLanes() || path.isLaneOnlyKey()
        ? unknownLaneKey(key, text, "", path)
        : unknownKey(key, text, Hints.forPoolKey("millrace.defaults.", rest));
  }

  private void addToPool(String key, String nameAndSetting, String text) {
    String bareName = text.isBlank() ? BareNames.poolNamedBy(nameAndSetting) : null;
    if (bareName != null) {
      declare(key, bareName);
      return;
    }
    checkNotMeantForALane(key, nameAndSetting, text);
    List<KeySplit> splits = KeySplit.allOf(nameAndSetting);
    for (KeySplit split : splits) {
      Setting<?> setting = Setting.find(split.setting());
      if (setting != null) {
        declare(key, split.pool()).add(setting, key, text);
        return;
      }
    }
    throw unknownKey(key, text, adviceOnPoolKey(nameAndSetting, splits));
  }

  /** Prefers the split with the longest key, and last assumes that the pool's name is missing. */
  private static String adviceOnPoolKey(String nameAndSetting, List<KeySplit> splits) {
    KeySplit likeliest = new KeySplit("NAME", nameAndSetting);
    for (KeySplit split : splits) {
      if (Hints.poolKey(split.setting()) != null) {
        likeliest = split;
      }
    }
    return Hints.forPoolKey("millrace.pools." + likeliest.pool() + ".", likeliest.setting());
  }

  /**
   * Refuses a lane's key that is nested under its pool. {@code P.lanes.L.queue-capacity} has to
   * pass, since format 1 reads it as a key of the pool {@code P.lanes.L}.
   */
  private static void checkNotMeantForALane(String key, String nameAndSetting, String text) {
    LanePath path = LanePath.of(nameAndSetting);
    boolean nested = path.isUnderLanes() && !path.grandparent().isEmpty() && path.isLikeAKey();
    Setting<?> ofPool = Setting.find(path.word());
    if (nested && (ofPool == null || ofPool.equals(Setting.MAX_QUEUE_DELAY))) {
      throw unknownLaneKey(key, text, path.grandparent(), path);
    }
    if (path.isLaneOnlyKey()) {
      throw path.parent().isEmpty()
          ? unknownLaneKey(key, text, path.lane(), LanePath.of(path.word()))
          : unknownLaneKey(key, text, path.parent(), path);
    }
  }

  private void addToLane(String key, LanePath path, String text) {
    Setting<?> setting = path.parent().isEmpty() ? null : path.setting(key);
    if (setting != null) {
      poolReader(key, path.parent()).add(setting, key, text);
      return;
    }
    // A pool or a lane with nothing under it passes, but not a typo or a line that was cut off.
    if (!text.isBlank() || (!path.parent().isEmpty() && path.isLikeAKey())) {
      throw unknownLaneKey(key, text, path.parent(), path);
    }
  }

  private static SettingsException unknownLaneKey(
      String key, String text, String pool, LanePath path) {
    return unknownKey(
        key,
        text,
        Hints.forLaneKey("millrace.lanes." + (pool.isEmpty() ? "POOL" : pool) + ".", path));
  }

  private PoolSettingsReader declare(String key, String pool) {
    declared.add(pool);
    return poolReader(key, pool);
  }

  private PoolSettingsReader poolReader(String key, String pool) {
    if (!Text.isName(pool)) {
      throw new SettingsException(
          Text.oneLine(key) + " does not name a pool: a name is one short line that is not blank.");
    }
    return pools.computeIfAbsent(pool, unused -> new PoolSettingsReader());
  }
}
