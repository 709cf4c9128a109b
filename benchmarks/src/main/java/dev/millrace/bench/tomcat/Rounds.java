package dev.millrace.bench.tomcat;

import dev.millrace.bench.measure.Wrk.Reading;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.commons.math3.stat.StatUtils;

/** One handler's readings, in pairs that were taken back to back, and their rows in the report. */
final class Rounds {
  static final String HEADER =
      """
      | Handler | Figure | Millrace | Tomcat | Ratio | Middle half of the rounds | Target |
      |---|---|---|---|---|---|---|
      """;

  private final List<Reading> ours = new ArrayList<>();
  private final List<Reading> theirs = new ArrayList<>();

  void add(Reading millrace, Reading tomcat) {
    ours.add(millrace);
    theirs.add(tomcat);
  }

  String rows(String handler) {
    return row(handler, "requests/s", "%,.0f", Reading::requestsPerSecond, true)
        + row(handler, "p99, ms", "%.2f", Reading::p99Millis, false);
  }

  private String row(
      String handler,
      String title,
      String format,
      ToDoubleFunction<Reading> figure,
      boolean higherIsBetter) {
    double[] millrace = ours.stream().mapToDouble(figure).toArray();
    double[] tomcat = theirs.stream().mapToDouble(figure).toArray();
    double[] ratios =
        IntStream.range(0, tomcat.length).mapToDouble(i -> millrace[i] / tomcat[i]).toArray();
    double ratio = StatUtils.geometricMean(ratios);
    return String.format(
        Locale.ROOT,
        "| %s | %s | %s | %s | %.3f× | %.2f to %.2f | %s: %s |\n",
        handler,
        title,
        String.format(Locale.ROOT, format, StatUtils.geometricMean(millrace)),
        String.format(Locale.ROOT, format, StatUtils.geometricMean(tomcat)),
        ratio,
        StatUtils.percentile(ratios, 25),
        StatUtils.percentile(ratios, 75),
        higherIsBetter ? "≥ 1" : "≤ 1",
        (higherIsBetter ? ratio >= 1 : ratio <= 1) ? "met" : "**missed**");
  }
}
