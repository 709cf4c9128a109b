package dev.millrace.settings;

import dev.millrace.internal.support.LaneBounds;
import dev.millrace.internal.support.Text;
import dev.millrace.internal.text.Durations;
import dev.millrace.internal.text.Spelling;
import dev.millrace.policy.Growth;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Parses, validates and prints one kind of value.
 *
 * @param <T> the value's type
 * @param type the value's class
 * @param expected what a valid value is, to follow "must be"
 * @param reader reads trimmed lower-case text; for bad text it returns null or throws
 * @param range whether a value is allowed
 * @param printer writes the text that the reader turns into the same value
 */
record Format<T>(
    Class<T> type,
    String expected,
    Reader<T> reader,
    Predicate<T> range,
    Function<T, String> printer) {

  interface Reader<T> {
    @Nullable T read(String text);
  }

  /** No value is longer, and a number of a million digits would be slow to refuse. */
  private static final int MAX_LENGTH = 64;

  private static final String A_DURATION = "a duration with a unit, such as 500ms, 30s or PT5M";
  private static final List<String> NONE = List.of("none", "off", "false");

  static final Format<Boolean> BOOLEAN =
      new Format<>(
          Boolean.class, "true or false", Format::readBoolean, any -> true, Object::toString);

  static final Format<Duration> DURATION =
      new Format<>(Duration.class, A_DURATION, Durations::read, Durations::fits, Durations::print);

  static final Format<Duration> POSITIVE_DURATION =
      new Format<>(
          Duration.class,
          "above zero, and " + A_DURATION,
          Durations::read,
          value -> Durations.fits(value) && !value.isZero(),
          Durations::print);

  /** Zero stands for no limit. */
  static final Format<Duration> TIME_LIMIT =
      new Format<>(
          Duration.class,
          "none or " + A_DURATION,
          text -> NONE.contains(text) ? Duration.ZERO : Durations.read(text),
          Durations::fits,
          value -> value.isZero() ? "none" : Durations.print(value));

  static final Format<Integer> LIMIT_FROM_0 = limitFrom(0);
  static final Format<Integer> LIMIT_FROM_1 = limitFrom(1);

  /** Starts a second. Zero stands for no limit. */
  static final Format<Double> RATE =
      new Format<>(
          Double.class,
          "none or a number of starts a second from 0.001 to 1000000000",
          Format::readRate,
          value ->
              value.equals(0.0) || (value >= LaneBounds.MIN_RATE && value <= LaneBounds.MAX_RATE),
          value ->
              value == 0 ? "none" : BigDecimal.valueOf(value).stripTrailingZeros().toPlainString());

  static final Format<Double> SHARE =
      new Format<>(
          Double.class,
          "a percentage above 0% and up to 100%, such as 80%",
          Format::readShare,
          value -> value > 0 && value <= 1,
          Format::printShare);

  static final Format<Growth> GROWTH =
      oneOf(Growth.class, "threads-first or queue-first", Text::word, List.of(Growth.values()));

  /** Errors leave out fallback and custom, which only describe a handler that was set in code. */
  static final Format<String> POLICY =
      oneOf(
          String.class,
          "reject, caller-runs, discard, discard-oldest or block",
          word -> word,
          List.of(
              "reject", "caller-runs", "discard", "discard-oldest", "block", "fallback", "custom"));

  static Format<Integer> wholeNumberFrom(int least) {
    return new Format<>(
        Integer.class,
        "a whole number from " + least + " to " + Integer.MAX_VALUE,
        Integer::valueOf,
        value -> value >= least,
        Object::toString);
  }

  /** {@code Integer.MAX_VALUE} stands for no limit. */
  private static Format<Integer> limitFrom(int least) {
    Format<Integer> number = wholeNumberFrom(least);
    return new Format<>(
        Integer.class,
        "none or " + number.expected,
        text -> NONE.contains(text) ? Integer.MAX_VALUE : Integer.parseInt(text),
        number.range,
        value -> value == Integer.MAX_VALUE ? "none" : value.toString());
  }

  /** Returns the value, or null if the text is not one or is out of range. */
  @Nullable T read(String text) {
    String trimmed = text.strip().toLowerCase(Locale.ROOT);
    try {
      T value = trimmed.length() > MAX_LENGTH ? null : reader.read(trimmed);
      return value != null && range.test(value) ? value : null;
    } catch (NumberFormatException | ArithmeticException | DateTimeParseException bad) {
      return null;
    }
  }

  /** A choice among words, which may be spelt as freely as keys: {@code CALLER_RUNS} will do. */
  private static <T> Format<T> oneOf(
      Class<T> type, String expected, Function<T, String> word, List<T> choices) {
    Map<String, T> byWord = new HashMap<>();
    choices.forEach(choice -> byWord.put(Spelling.normalize(word.apply(choice)), choice));
    return new Format<>(
        type, expected, text -> byWord.get(Spelling.normalize(text)), choices::contains, word);
  }

  private static @Nullable Boolean readBoolean(String text) {
    return switch (text) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> null;
    };
  }

  /** A rate of 0 could mean no limit or no starts, so it is refused. */
  private static @Nullable Double readRate(String text) {
    if (NONE.contains(text)) {
      return 0.0;
    }
    double rate = new BigDecimal(text).doubleValue();
    return rate == 0 ? null : rate;
  }

  // A whole percentage, as in every default, does without BigDecimal. On Java 25 that class makes
  // the common ForkJoinPool, which under the agent would be before the application has sized it.

  private static String printShare(double share) {
    long percent = Math.round(share * 100);
    return percent / 100.0 == share
        ? percent + "%"
        : BigDecimal.valueOf(share).movePointRight(2).stripTrailingZeros().toPlainString() + "%";
  }

  /** A bare 1 could be 1% or all, so a fraction needs its point. */
  private static @Nullable Double readShare(String text) {
    if (text.endsWith("%")) {
      String percent = text.substring(0, text.length() - 1).strip();
      return percent.chars().allMatch(Character::isDigit)
          ? Integer.parseInt(percent) / 100.0
          : new BigDecimal(percent).scaleByPowerOfTen(-2).doubleValue();
    }
    return text.contains(".") ? new BigDecimal(text).doubleValue() : null;
  }
}
