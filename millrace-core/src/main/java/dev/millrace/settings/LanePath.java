package dev.millrace.settings;

import dev.millrace.internal.text.Spelling;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A key read as {@code PARENT.LANE.WORD}, with an empty string for a part that it lacks. It is
 * divided from the end, since only the parent may hold dots.
 */
record LanePath(String parent, String lane, String word) {
  /** The last words of a lane's keys, in the order of {@link LaneKeys#all}. */
  static final List<String> WORDS =
      LaneKeys.of("any").all().stream().map(setting -> of(setting.key()).word).toList();

  static LanePath of(String key) {
    int last = key.lastIndexOf('.');
    int previous = key.lastIndexOf('.', last - 1);
    return new LanePath(
        key.substring(0, Math.max(previous, 0)),
        key.substring(previous + 1, Math.max(last, 0)),
        key.substring(last + 1));
  }

  /** Returns the setting that the lane and the word name, or null if the word is not a lane's. */
  @Nullable Setting<?> setting(String rawKey) {
    return isKey() ? LaneKeys.of(lane, rawKey).all().get(WORDS.indexOf(nearestWord())) : null;
  }

  boolean isKey() {
    return Spelling.normalize(nearestWord()).equals(Spelling.normalize(word));
  }

  /** Returns whether the word is a key of a lane and not of a pool. */
  boolean isLaneOnlyKey() {
    return isKey() && Setting.find(word) == null;
  }

  /** Returns whether the word is a lane's key, the start of one, or a typo of one. */
  boolean isLikeAKey() {
    return Spelling.startsAny(word, WORDS) || Spelling.isTypoOf(word, nearestWord());
  }

  /** Returns whether the parent's last word is {@code lanes}. */
  boolean isUnderLanes() {
    return Spelling.normalize(of(parent).word).equals("lanes");
  }

  /** Returns the parent without its last word. */
  String grandparent() {
    return parent.substring(0, Math.max(parent.lastIndexOf('.'), 0));
  }

  private String nearestWord() {
    List<String> begun =
        WORDS.stream().filter(each -> Spelling.startsAny(word, List.of(each))).toList();
    return Spelling.nearest(word, begun.isEmpty() ? WORDS : begun);
  }
}
