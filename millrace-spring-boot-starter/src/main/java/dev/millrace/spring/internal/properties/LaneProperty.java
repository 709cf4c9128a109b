package dev.millrace.spring.internal.properties;

import static dev.millrace.spring.internal.properties.Property.relaxed;

import dev.millrace.settings.LaneKeys;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parts of {@code millrace.lanes.POOL.LANE.KEY}, with the two names as they were typed. */
record LaneProperty(String pool, String lane, String key) {
  private static final List<String> KEYS =
      LaneKeys.of("any").all().stream().map(it -> it.key().replace("lanes.any.", "")).toList();

  /** Divides a property's key, or returns null if it is not that of a lane's setting. */
  static @Nullable LaneProperty of(Property property) {
    if (!property.section().equals("lanes")) {
      return null;
    }
    // A word in brackets may hold dots.
    List<String> words = List.of(String.join(".", property.words()).split("\\.", -1));
    int earliest = property.isVariable() ? 3 : Math.max(words.size() - 1, 3);
    for (int start = earliest; start < words.size(); start++) {
      String spelled = relaxed(String.join("", words.subList(start, words.size())));
      for (String key : KEYS) {
        if (relaxed(key).equals(spelled)) {
          String pool = String.join(".", words.subList(1, start - 1));
          return new LaneProperty(pool, words.get(start - 1), key);
        }
      }
    }
    return null;
  }

  /** Returns what all spellings of its lane share. A variable hides where the pool's name ends. */
  String relaxedName(boolean asVariable) {
    return relaxed(pool) + (asVariable ? "" : ".") + relaxed(lane);
  }
}
