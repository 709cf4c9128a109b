package dev.millrace.internal.text;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Durations as people write them: {@code 30s}, {@code 1.5 h} or {@code PT30S}. */
public final class Durations {
  private record Unit(TimeUnit length, List<String> names) {
    Unit(TimeUnit length, String... names) {
      this(length, List.of(names));
    }
  }

  /** Largest first; the first name is the one that is printed. */
  private static final List<Unit> UNITS =
      List.of(
          new Unit(TimeUnit.DAYS, "d", "day", "days"),
          new Unit(TimeUnit.HOURS, "h", "hour", "hours"),
          new Unit(TimeUnit.MINUTES, "m", "min", "minute", "minutes"),
          new Unit(TimeUnit.SECONDS, "s", "sec", "second", "seconds"),
          new Unit(TimeUnit.MILLISECONDS, "ms"),
          new Unit(TimeUnit.MICROSECONDS, "us"),
          new Unit(TimeUnit.NANOSECONDS, "ns"));

  private static final Pattern AMOUNT_AND_UNIT = Pattern.compile("(\\d+(?:\\.\\d+)?) *([a-z]+)");
  private static final Duration LONGEST = Duration.ofNanos(Long.MAX_VALUE);

  private Durations() {}

  /**
   * Reads lower-case text. A number other than 0 needs a unit, since any default would be a guess.
   */
  public static @Nullable Duration read(String text) {
    Matcher parts = AMOUNT_AND_UNIT.matcher(text);
    if (!parts.matches()) {
      return text.equals("0") ? Duration.ZERO : Duration.parse(text);
    }
    for (Unit unit : UNITS) {
      if (unit.names().contains(parts.group(2))) {
        return Duration.ofNanos(nanosOf(parts.group(1), unit.length().toNanos(1)));
      }
    }
    return null;
  }

  /** The defaults do without BigDecimal, which on Java 25 makes the common ForkJoinPool. */
  private static long nanosOf(String amount, long unitNanos) {
    return amount.contains(".")
        ? new BigDecimal(amount).multiply(BigDecimal.valueOf(unitNanos)).longValueExact()
        : Math.multiplyExact(Long.parseLong(amount), unitNanos);
  }

  /** Returns whether it can be held as nanoseconds from 0 up, which reach 292 years. */
  public static boolean fits(Duration value) {
    return !value.isNegative() && value.compareTo(LONGEST) <= 0;
  }

  /** Prints it in the largest unit that leaves no fraction. */
  public static String print(Duration value) {
    long nanos = value.toNanos();
    Unit unit =
        UNITS.stream().filter(each -> nanos % each.length().toNanos(1) == 0).findFirst().get();
    return nanos == 0 ? "0s" : nanos / unit.length().toNanos(1) + unit.names().get(0);
  }
}
