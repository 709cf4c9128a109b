package dev.millrace.internal.text;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds the key that an unknown one was meant to be, if that is beyond reasonable doubt.
 *
 * <p>Keys share words, so a small distance over a whole key proves little: {@code min-threads} is
 * two letters from {@code max-threads}. Each word of the key must be recognisable by itself.
 */
public final class Typos {
  /** The most slips in one key. A slip is a letter that is missing, extra, wrong or swapped. */
  private static final int MAX_SLIPS = 2;

  /** A shorter word may have only one slip. */
  private static final int LONG_WORD = 8;

  /** The fewest letters that are taken for the start of a key. */
  private static final int MIN_START = 4;

  private static final int TOO_MANY = MAX_SLIPS + 1;

  private Typos() {}

  /** Returns the one key that the text is a misspelling or the start of, or else null. */
  public static @Nullable String meant(String text, Collection<String> keys) {
    String typed = letters(text);
    NavigableMap<Integer, List<String>> bySlips =
        keys.stream().collect(groupingBy(key -> slips(typed, key), TreeMap::new, toList()));
    if (bySlips.firstKey() <= MAX_SLIPS) {
      List<String> nearest = bySlips.firstEntry().getValue();
      return nearest.size() == 1 ? nearest.get(0) : null;
    }
    List<String> begun = keys.stream().filter(key -> letters(key).startsWith(typed)).toList();
    return begun.size() == 1 && reachesLastWord(typed, begun.get(0)) ? begun.get(0) : null;
  }

  private static String letters(String text) {
    return Spelling.normalize(text).replace(".", "");
  }

  private static List<String> words(String key) {
    return List.of(key.replace('.', '-').split("-", -1));
  }

  /** Leading words alone, as in {@code block}, say too little. */
  private static boolean reachesLastWord(String typed, String key) {
    List<String> words = words(key);
    int lastWordStart = letters(key).length() - words.get(words.size() - 1).length();
    return typed.length() >= MIN_START && typed.length() > lastWordStart;
  }

  /** Another first letter usually makes another word, as in {@code lock-timeout}. */
  private static int slips(String typed, String key) {
    boolean comparable =
        typed.startsWith(key.substring(0, 1))
            && Math.abs(typed.length() - letters(key).length()) <= MAX_SLIPS;
    return comparable ? slips(typed, words(key)) : TOO_MANY;
  }

  /** Returns the fewest slips over all ways to divide the text among the words. */
  private static int slips(String typed, List<String> words) {
    if (words.isEmpty()) {
      return typed.isEmpty() ? 0 : TOO_MANY;
    }
    String word = words.get(0);
    int allowed = word.length() < LONG_WORD ? 1 : MAX_SLIPS;
    int fewest = TOO_MANY;
    int longest = Math.min(word.length() + allowed, typed.length());
    for (int end = Math.max(word.length() - allowed, 0); end <= longest; end++) {
      int here = distance(typed.substring(0, end), word);
      if (here <= allowed) {
        int rest = slips(typed.substring(end), words.subList(1, words.size()));
        fewest = Math.min(fewest, here + rest);
      }
    }
    return fewest;
  }

  /** Returns the edit distance in which a swap of neighbours is one edit. */
  private static int distance(String from, String to) {
    int[][] edits = new int[from.length() + 1][to.length() + 1];
    for (int i = 0; i <= from.length(); i++) {
      for (int j = 0; j <= to.length(); j++) {
        if (i == 0 || j == 0) {
          edits[i][j] = i + j;
          continue;
        }
        int replace = edits[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
        edits[i][j] = Math.min(replace, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
        boolean swapped =
            i > 1
                && j > 1
                && from.charAt(i - 1) == to.charAt(j - 2)
                && from.charAt(i - 2) == to.charAt(j - 1);
        if (swapped) {
          edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
      }
    }
    return edits[from.length()][to.length()];
  }
}
