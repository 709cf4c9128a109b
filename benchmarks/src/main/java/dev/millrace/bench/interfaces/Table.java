package dev.millrace.bench.interfaces;

import dev.millrace.bench.measure.Runs;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.apache.commons.math3.stat.StatUtils;
import org.jspecify.annotations.Nullable;

/** A table of the report, and the summary under it. */
final class Table {
  private static final String FAILED = "**failed**";

  /**
   * A contender's items per second, or NaN if it failed.
   *
   * @param spread half of the interquartile range, as a share of the median
   */
  record Rate(String title, double median, double spread) {
    static Rate of(String title, List<Double> turns) {
      double[] rates = turns.stream().mapToDouble(rate -> rate).toArray();
      double median = StatUtils.percentile(rates, 50);
      double range = StatUtils.percentile(rates, 75) - StatUtils.percentile(rates, 25);
      return new Rate(title, median, range / 2 / median);
    }

    boolean failed() {
      return Double.isNaN(median);
    }

    String cell() {
      if (failed()) {
        return FAILED;
      }
      return (median < 100 ? "%.1f ±%.0f%%" : "%,.0f ±%.0f%%").formatted(median, 100 * spread);
    }
  }

  /**
   * The result of one row at one batch size.
   *
   * @param others the other contenders: any that failed, and then the fastest first
   */
  record Line(String row, int batchSize, Rate millrace, List<Rate> others, @Nullable Rate before) {
    Rate fastest() {
      return others.get(0);
    }

    double ratio() {
      return millrace.median() / fastest().median();
    }

    double nowOverBefore() {
      return before == null ? Double.NaN : millrace.median() / before.median();
    }

    boolean failed() {
      return millrace.failed() || fastest().failed() || (before != null && before.failed());
    }

    boolean isFirstPool() {
      return row.equals(FirstPool.NAME);
    }
  }

  private final List<Line> lines = new ArrayList<>();

  private final boolean showsPeers;

  private Table(boolean showsPeers) {
    this.showsPeers = showsPeers;
  }

  /** Returns a table that shows only the JDK's fastest contender. */
  static Table besideTheJdk() {
    return new Table(false);
  }

  /** Returns a table that shows the fastest peer, and under it each of the others. */
  static Table besidePeers() {
    return new Table(true);
  }

  String header(boolean withBefore) {
    var titles = new ArrayList<>(List.of("Row", "Batch", "Millrace, per s"));
    titles.addAll(
        showsPeers ? List.of("Peer, per s", "Peer") : List.of("JDK, per s", "JDK's side"));
    titles.add("Ratio");
    if (withBefore) {
      titles.addAll(List.of("Before, per s", "now/before"));
    }
    return Runs.header(titles);
  }

  /** Keeps a line for the summary, and returns its Markdown. */
  String add(Line line) {
    lines.add(line);
    var cells =
        new ArrayList<>(
            List.of(
                "`" + line.row() + "`",
                "%,d".formatted(line.batchSize()),
                line.millrace().cell(),
                line.fastest().cell(),
                line.fastest().title(),
                times(line.ratio())));
    Rate before = line.before();
    if (before != null) {
      cells.addAll(List.of(before.cell(), times(line.nowOverBefore())));
    }
    var text = new StringBuilder(Runs.row(cells));
    if (showsPeers) {
      for (Rate slower : line.others().subList(1, line.others().size())) {
        text.append(Runs.row(List.of("", "", "", slower.cell(), slower.title(), "")));
      }
    }
    return text.toString();
  }

  boolean failed() {
    return lines.stream().anyMatch(Line::failed);
  }

  /** The first pool has a target of its own, so it stays out of the ratios to the JDK. */
  String summary() {
    var text = new StringBuilder("\n");
    text.append(
        medianAndWorst(
            showsPeers ? "Ratio to the fastest peer" : "Ratio to the JDK",
            line -> line.isFirstPool() ? Double.NaN : line.ratio()));
    text.append(medianAndWorst("now/before", Line::nowOverBefore));
    for (Line line : lines) {
      if (line.isFirstPool() && !Double.isNaN(line.ratio())) {
        text.append(
            "- A JVM's first result: %.1f ms, against %.1f ms on the JDK, or %.1f times as long.\n"
                .formatted(
                    1e3 / line.millrace().median(),
                    1e3 / line.fastest().median(),
                    1 / line.ratio()));
      }
    }
    if (failed()) {
      text.append("- **The run failed.** These figures leave out the failed cells.\n");
    }
    return text.toString();
  }

  private String medianAndWorst(String title, ToDoubleFunction<Line> ratio) {
    List<Line> measured =
        lines.stream()
            .filter(line -> !Double.isNaN(ratio.applyAsDouble(line)))
            .sorted(Comparator.comparingDouble(ratio))
            .toList();
    if (measured.isEmpty()) {
      return "";
    }
    Line worst = measured.get(0);
    return "- %s: median %s; worst %s (`%s`, batch of %,d).\n"
        .formatted(
            title,
            times(Runs.median(measured, ratio)),
            times(ratio.applyAsDouble(worst)),
            worst.row(),
            worst.batchSize());
  }

  private static String times(double ratio) {
    return Double.isNaN(ratio) ? FAILED : Runs.ratio(ratio);
  }
}
