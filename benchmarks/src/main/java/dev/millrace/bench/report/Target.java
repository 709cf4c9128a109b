package dev.millrace.bench.report;

import static dev.millrace.bench.report.Results.OURS;

import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.math3.stat.StatUtils;

/** A bound that one of our figures should keep. */
public record Target(Figure figure, Rule rule, double bound, Baseline baseline) {
  /** How a figure is held against the bound. All but the first apply to every single cell. */
  public enum Rule {
    MEAN_RATIO_AT_LEAST,
    RATIO_AT_LEAST,
    RATIO_AT_MOST,
    EXCESS_AT_MOST,
    UNDER,
    AT_MOST
  }

  /** Makes a target that is an amount in the figure's unit. */
  public Target(Figure figure, Rule rule, double bound) {
    this(figure, rule, bound, Baseline.NONE);
  }

  /**
   * How a run did.
   *
   * @param mean the geometric mean of the ratios, if the scores are ratios
   * @param complete whether every contender that the target names was measured in every cell
   */
  record Verdict(
      Optional<Double> mean, double worst, String worstCell, boolean holds, boolean complete) {}

  /** Returns the verdict, unless no cell has both our figure and one to compare it with. */
  Optional<Verdict> judge(Results results) {
    Map<String, Double> scores = new LinkedHashMap<>();
    for (String cell : results.cells()) {
      score(results, cell).ifPresent(score -> scores.put(cell, score));
    }
    if (scores.isEmpty()) {
      return Optional.empty();
    }
    Comparator<Map.Entry<String, Double>> lowFirst = Map.Entry.comparingByValue();
    var worst = Collections.min(scores.entrySet(), isFloor() ? lowFirst : lowFirst.reversed());
    double mean =
        StatUtils.geometricMean(
            scores.values().stream().mapToDouble(Double::doubleValue).toArray());
    boolean holds =
        switch (rule) {
          case MEAN_RATIO_AT_LEAST -> mean >= bound;
          case RATIO_AT_LEAST -> worst.getValue() >= bound;
          case RATIO_AT_MOST, EXCESS_AT_MOST, AT_MOST -> worst.getValue() <= bound;
          case UNDER -> worst.getValue() < bound;
        };
    return Optional.of(
        new Verdict(
            isRatio() ? Optional.of(mean) : Optional.empty(),
            worst.getValue(),
            worst.getKey(),
            holds,
            results.cells().stream().allMatch(cell -> isComplete(results, cell))));
  }

  /** Returns what is held against the bound in one cell: a ratio, a difference or our figure. */
  Optional<Double> score(Results results, String cell) {
    if (!results.has(cell, OURS)) {
      return Optional.empty();
    }
    double ours = results.median(cell, OURS);
    if (baseline.equals(Baseline.NONE)) {
      return Optional.of(ours);
    }
    Comparator<Double> lowFirst = Comparator.naturalOrder();
    return baseline.contenders().stream()
        .filter(peer -> results.has(cell, peer))
        .map(peer -> results.median(cell, peer))
        .min(figure.higherIsBetter() ? lowFirst.reversed() : lowFirst)
        .map(best -> isRatio() ? ours / best : ours - best);
  }

  boolean isRatio() {
    return isFloor() || rule == Rule.RATIO_AT_MOST;
  }

  private boolean isFloor() {
    return rule == Rule.MEAN_RATIO_AT_LEAST || rule == Rule.RATIO_AT_LEAST;
  }

  private boolean isComplete(Results results, String cell) {
    return results.has(cell, OURS)
        && baseline.contenders().stream().allMatch(peer -> results.has(cell, peer));
  }
}
