package dev.millrace.settings;

import java.util.ArrayList;
import java.util.List;

/** One way to divide {@code NAME.KEY}, which is ambiguous because both parts may hold dots. */
record KeySplit(String pool, String setting) {
  /** A setting's key is one word between dots, or three for an alarm's. */
  private static final int MAX_KEY_WORDS = 3;

  /** Returns the possible splits, the one with the shortest key first. */
  static List<KeySplit> allOf(String text) {
    List<KeySplit> splits = new ArrayList<>();
    for (int dot = text.lastIndexOf('.');
        dot >= 0 && splits.size() < MAX_KEY_WORDS;
        dot = text.lastIndexOf('.', dot - 1)) {
      splits.add(new KeySplit(text.substring(0, dot), text.substring(dot + 1)));
    }
    return splits;
  }
}
