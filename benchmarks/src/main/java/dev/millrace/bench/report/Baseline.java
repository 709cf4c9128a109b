package dev.millrace.bench.report;

import java.util.List;

/** The contenders that a target compares us with. In each cell, the best of them counts. */
public record Baseline(String title, List<String> contenders) {
  /** For a target that is an amount, and compares with nobody. */
  static final Baseline NONE = new Baseline("", List.of());
}
