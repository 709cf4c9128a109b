package dev.millrace.settings;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;

/** Matches keys regardless of case, hyphens and underscores, and finds the nearest to a typo. */
final class Spelling {
  /** Only the end of a longer key is compared, which keeps a refusal quick. */
  private static final int MAX_COMPARED = 80;

  private Spelling() {}

  /** Returns what {@code coreThreads}, {@code core-threads} and {@code CORE_THREADS} share. */
  static String normalize(String text) {
    return text.strip().toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
  }

  /** Returns the choice that is closest to a typo. */
  static String nearest(String typo, Collection<String> choices) {
    return Collections.min(choices, Comparator.comparingInt(choice -> distance(typo, choice)));
  }

  /** Returns the edit distance with insertions and deletions only (longest common subsequence). */
  static int distance(String typo, String choice) {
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
