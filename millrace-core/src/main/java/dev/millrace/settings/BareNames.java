package dev.millrace.settings;

import dev.millrace.internal.text.Spelling;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@code millrace.pools.NAME} with no value, which names a pool unless it ends like a key.
 *
 * <p>Only the keys that format 1 began with count here. If later keys did, adding one would change
 * the meaning of a document whose pool has a name like it.
 */
final class BareNames {
  private static final List<String> FIRST_KEYS =
      Stream.concat(
              words(
                  "threads core-threads max-threads auto-size core-timeout keep-alive"
                      + " queue-capacity growth when-full block-timeout queue-timeout run-timeout"
                      + " daemon by-priority"),
              words(
                      "queue-full threads-busy rejections failures stuck-task stalled settings-changed")
                  .flatMap(
                      alarm ->
                          words("enabled threshold duration quiet-period")
                              .map(part -> "alarms." + alarm + "." + part)))
          .toList();

  private BareNames() {}

  private static Stream<String> words(String text) {
    return Stream.of(text.split(" ", -1));
  }

  /** Returns the pool that it names, or null if it is a key, a typo or a line that was cut off. */
  static @Nullable String poolNamedBy(String text) {
    List<KeySplit> splits = KeySplit.allOf(text);
    for (KeySplit split : splits) {
      if (Spelling.isHeading(split.setting(), FIRST_KEYS)) {
        return split.pool();
      }
    }
    return splits.stream().anyMatch(BareNames::endsLikeAKey) ? null : text;
  }

  private static boolean endsLikeAKey(KeySplit split) {
    String typed = split.setting();
    return Spelling.startsAny(typed, FIRST_KEYS)
        || Spelling.isTypoOf(typed, Spelling.nearest(typed, FIRST_KEYS));
  }
}
