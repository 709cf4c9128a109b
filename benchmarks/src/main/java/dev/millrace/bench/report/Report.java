package dev.millrace.bench.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A run in Markdown: each target and whether it holds, then the figures of every cell. */
public final class Report {
  private final StringBuilder verdicts = new StringBuilder();
  private final StringBuilder figures = new StringBuilder();
  private final List<String> notes = new ArrayList<>();

  /** Adds a line to the list under the table of targets. */
  public void note(String note) {
    notes.add(note);
  }

  /**
   * Adds a workload.
   *
   * @param whole false if the run left out cells, so that a verdict is only partial
   */
  public void add(String title, List<Target> targets, Map<Figure, Results> results, boolean whole) {
    for (Target target : targets) {
      addVerdict(title, target, results.getOrDefault(target.figure(), new Results()), whole);
    }
    results.forEach((figure, samples) -> addFigures(title, figure, samples, targets));
  }

  /** Returns the report, with a sentence about the run at its top. */
  public String toMarkdown(String introduction) {
    var text = new StringBuilder("## Targets\n\n").append(introduction).append("\n\n");
    text.append(header(List.of("Workload", "Target", "Geometric mean", "Worst cell", "Holds")));
    text.append(verdicts).append(notes.isEmpty() ? "" : "\n");
    notes.forEach(note -> text.append("- ").append(note).append('\n'));
    text.append("\n## Figures\n\nEach is the median of its iterations (lowest–highest).\n");
    return text.append(figures).toString();
  }

  private void addVerdict(String title, Target target, Results results, boolean whole) {
    var row = new ArrayList<>(List.of(title, describe(target)));
    target
        .judge(results)
        .ifPresentOrElse(
            verdict -> {
              row.add(verdict.mean().map(mean -> score(target, mean)).orElse(""));
              row.add(score(target, verdict.worst()) + " (" + verdict.worstCell() + ")");
              String partial = whole && verdict.complete() ? "" : " (partial run)";
              row.add((verdict.holds() ? "yes" : "**no**") + partial);
            },
            () -> row.addAll(List.of("", "", "not measured")));
    verdicts.append(row(row));
  }

  private void addFigures(String title, Figure figure, Results results, List<Target> targets) {
    Map<String, Target> comparisons = new LinkedHashMap<>();
    for (Target target : targets) {
      if (target.figure() == figure && !target.baseline().equals(Baseline.NONE)) {
        comparisons.putIfAbsent("against " + target.baseline().title(), target);
      }
    }
    var columns = new ArrayList<>(List.of("Cell"));
    columns.addAll(results.contenders());
    columns.addAll(comparisons.keySet());
    figures.append("\n### %s: %s, in %s\n\n".formatted(title, figure.title(), figure.unit()));
    figures.append(header(columns));
    for (String cell : results.cells()) {
      var row = new ArrayList<>(List.of(cell));
      results.contenders().forEach(contender -> row.add(summary(results, cell, contender)));
      for (Target target : comparisons.values()) {
        row.add(target.score(results, cell).map(score -> score(target, score)).orElse("–"));
      }
      figures.append(row(row));
    }
  }

  private static String describe(Target target) {
    String bound = number(target.bound());
    String amount = bound + " " + target.figure().unit();
    String peer = target.baseline().title();
    String rule =
        switch (target.rule()) {
          case MEAN_RATIO_AT_LEAST -> "≥ " + bound + "× " + peer + ", in the mean";
          case RATIO_AT_LEAST -> "≥ " + bound + "× " + peer;
          case RATIO_AT_MOST -> "≤ " + bound + "× " + peer;
          case EXCESS_AT_MOST -> "≤ " + peer + " + " + amount;
          case UNDER -> "< " + amount;
          case AT_MOST -> "≤ " + amount;
        };
    return target.figure().title() + " " + rule;
  }

  private static String score(Target target, double score) {
    if (target.isRatio()) {
      return String.format(Locale.ROOT, "%.2f×", score);
    }
    String sign = target.rule() == Target.Rule.EXCESS_AT_MOST && score >= 0 ? "+" : "";
    return sign + number(score) + " " + target.figure().unit();
  }

  private static String summary(Results results, String cell, String contender) {
    if (!results.has(cell, contender)) {
      return "–";
    }
    String median = number(results.median(cell, contender));
    var range = results.range(cell, contender);
    return range.getCount() == 1
        ? median
        : median + " (" + number(range.getMin()) + "–" + number(range.getMax()) + ")";
  }

  /** Rounds to three significant digits. */
  private static String number(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }

  private static String header(List<String> columns) {
    return row(columns) + row(Collections.nCopies(columns.size(), "---"));
  }

  private static String row(List<String> cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }
}
