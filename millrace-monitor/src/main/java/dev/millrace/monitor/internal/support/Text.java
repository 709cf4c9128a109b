package dev.millrace.monitor.internal.support;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Pattern;

/** Puts users' text and our figures into messages. */
public final class Text {
  private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]+");
  private static final int LINE_LENGTH = 300;

  private Text() {}

  /** Returns the text as one short line. */
  public static String line(String text) {
    return CONTROLS.matcher(clip(text, LINE_LENGTH)).replaceAll(" ");
  }

  /** Cuts the text to the length, and appends "..." if it was longer. */
  public static String clip(String text, int length) {
    if (text.length() <= length) {
      return text;
    }
    boolean splitsPair = Character.isHighSurrogate(text.charAt(length - 1));
    return text.substring(0, splitsPair ? length - 1 : length) + "...";
  }

  /** Returns {@code 250 ms}, {@code 45 s}, {@code 3 min} or {@code 5 h}, rounded down. */
  public static String duration(Duration duration) {
    if (duration.toSeconds() < 1) {
      return duration.toMillis() + " ms";
    }
    if (duration.toMinutes() < 2) {
      return duration.toSeconds() + " s";
    }
    return duration.toHours() < 2 ? duration.toMinutes() + " min" : duration.toHours() + " h";
  }

  /** As {@link #duration}, with tenths below ten seconds, as in {@code 1.5 s}. */
  public static String preciseDuration(Duration duration) {
    long seconds = duration.toSeconds();
    int tenths = duration.toMillisPart() / 100;
    return seconds >= 1 && seconds < 10 && tenths > 0
        ? seconds + "." + tenths + " s"
        : duration(duration);
  }

  /** Returns a frame without its class loader and module, which only make it long. */
  public static String frame(StackTraceElement frame) {
    return line(
        new StackTraceElement(
                frame.getClassName(),
                frame.getMethodName(),
                frame.getFileName(),
                frame.getLineNumber())
            .toString());
  }

  public static String number(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  /** Returns {@code 1 task} or {@code 1,200 tasks}. */
  public static String count(long count, String noun) {
    return number(count) + " " + noun + (count == 1 ? "" : "s");
  }

  /** Returns {@code CPU_BOUND} as {@code cpu-bound}. */
  public static String key(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
