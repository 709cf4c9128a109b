package dev.millrace.bench.report;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.math3.stat.StatUtils;

/** The samples of one figure in one workload, by cell and contender, in the order of their runs. */
public final class Results {
  /** The contender that the targets are about. */
  public static final String OURS = "millrace";

  private final Map<String, Map<String, List<Double>>> cells = new LinkedHashMap<>();

  /** Adds the result of one iteration. */
  public void add(String cell, String contender, double sample) {
    cells
        .computeIfAbsent(cell, unused -> new LinkedHashMap<>())
        .computeIfAbsent(contender, unused -> new ArrayList<>())
        .add(sample);
  }

  List<String> cells() {
    return List.copyOf(cells.keySet());
  }

  List<String> contenders() {
    return cells.values().stream().flatMap(cell -> cell.keySet().stream()).distinct().toList();
  }

  boolean has(String cell, String contender) {
    return !samples(cell, contender).isEmpty();
  }

  double median(String cell, String contender) {
    return StatUtils.percentile(
        samples(cell, contender).stream().mapToDouble(Double::doubleValue).toArray(), 50);
  }

  DoubleSummaryStatistics range(String cell, String contender) {
    return samples(cell, contender).stream().mapToDouble(Double::doubleValue).summaryStatistics();
  }

  private List<Double> samples(String cell, String contender) {
    return cells.getOrDefault(cell, Map.of()).getOrDefault(contender, List.of());
  }
}
