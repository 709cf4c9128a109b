package dev.millrace.internal.support;

import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Puts users' objects and our durations into messages. */
public final class Text {
  private static final int MAX_LENGTH = 200;

  /** What {@link #isLaneName} accepts, to follow "must be". */
  public static final String A_LANE_NAME =
      "one short line with no dot, comma or equals sign, and no space at either end";

  private Text() {}

  /** Returns a short, single-line form of anything, even if its {@code toString} throws. */
  public static String oneLine(@Nullable Object object) {
    String text;
    try {
      text = "" + object;
    } catch (Throwable unprintable) {
      text = object == null ? "null" : object.getClass().getName();
    }
    return shortLine(text);
  }

  private static String shortLine(String text) {
    StringBuilder line = new StringBuilder();
    int next = 0;
    for (int count = 0; count < MAX_LENGTH && next < text.length(); count++) {
      int c = text.codePointAt(next);
      next += Character.charCount(c);
      if (breaksLine(c)) {
        line.append(escape(c));
      } else {
        line.appendCodePoint(c);
      }
    }
    return line.append(next < text.length() ? "..." : "").toString();
  }

  /** Returns whether it will do as a pool's name: one short line that is not blank. */
  public static boolean isName(String text) {
    return !text.isBlank() && shortLine(text).equals(text);
  }

  /** Returns whether it will do as a lane's name, which is part of the keys of its settings. */
  public static boolean isLaneName(String text) {
    return isName(text)
        && text.strip().equals(text)
        && text.chars().noneMatch(c -> c == '.' || c == ',' || c == '=');
  }

  /** Returns a constant as settings spell it: {@code THREADS_FIRST} is {@code threads-first}. */
  public static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Returns a duration as {@code 250 ms} or {@code 30 s}. */
  public static String duration(long nanos) {
    if (nanos % 1_000_000 != 0) {
      return Duration.ofNanos(nanos).toString();
    }
    long millis = nanos / 1_000_000;
    return millis % 1000 == 0 ? millis / 1000 + " s" : millis + " ms";
  }

  private static boolean breaksLine(int c) {
    int type = Character.getType(c);
    return type == Character.CONTROL
        || type == Character.LINE_SEPARATOR
        || type == Character.PARAGRAPH_SEPARATOR;
  }

  private static String escape(int c) {
    return c == '\n' ? "\\n" : String.format("\\u%04x", c);
  }
}
