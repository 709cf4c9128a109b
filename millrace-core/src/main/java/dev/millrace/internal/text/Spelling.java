package dev.millrace.internal.text;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;

/**
 * Matches keys regardless of case, hyphens and underscores. Its loose test for a typo decides which
 * documents are valid, and so must not change; hints come from {@link Typos}.
 */
public final class Spelling {
  /** Only the end of a longer key is compared, which keeps a refusal quick. */
  private static final int MAX_COMPARED = 80;

  /** Below this {@link #relativeDistance}, a word is taken for a misspelt key. */
  private static final double TYPO_DISTANCE = 0.25;

  private Spelling() {}

  /** Returns what {@code coreThreads}, {@code core-threads} and {@code CORE_THREADS} share. */
  public static String normalize(String text) {
    return text.strip().toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
  }

  /** Returns whether it is a parent of keys, like {@code alarms}, which YAML may leave empty. */
  public static boolean isHeading(String text, Collection<String> keys) {
    return startsAny(normalize(text) + ".", keys);
  }

  public static boolean startsAny(String text, Collection<String> keys) {
    String start = normalize(text);
    return keys.stream().anyMatch(key -> normalize(key).startsWith(start));
  }

  public static boolean isTypoOf(String text, String key) {
    return relativeDistance(text, key) < TYPO_DISTANCE;
  }

  /** Returns the {@link #distance} on a scale from 0 to 1. */
  private static double relativeDistance(String typo, String choice) {
    return (double) distance(typo, choice) / (typo.length() + choice.length());
  }

  /** Returns the choice that is closest to a typo. */
  public static String nearest(String typo, Collection<String> choices) {
    return Collections.min(choices, Comparator.comparingInt(choice -> distance(typo, choice)));
  }

  /** Returns the edit distance with insertions and deletions only (longest common subsequence). */
  private static int distance(String typo, String choice) {
    String whole = normalize(typo);
    String from = whole.substring(Math.max(whole.length() - MAX_COMPARED, 0));
    String to = normalize(choice);
    int[][] shared = new int[from.length() + 1][to.length() + 1];
    for (int i = 0; i < from.length(); i++) {
      for (int j = 0; j < to.length(); j++) {
        shared[i + 1][j + 1] =
            from.charAt(i) == to.charAt(j)
                ? shared[i][j] + 1
                : Math.max(shared[i][j + 1], shared[i + 1][j]);
      }
    }
    return from.length() + to.length() - 2 * shared[from.length()][to.length()];
  }
}
