package dev.millrace.bench.report;

import static dev.millrace.bench.report.Figure.TASK_RATE;
import static dev.millrace.bench.report.Results.OURS;
import static dev.millrace.bench.report.Target.Rule.RATIO_AT_LEAST;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportTest {
  private static final Baseline JDK = new Baseline("the JDK", List.of("jdk"));

  @Test
  void showsEachVerdictAboveTheFiguresOfItsCells() {
    assertThat(markdown(true))
        .containsSubsequence(
            "| Bursts | throughput ≥ 2× the JDK | 2.50× | 2.50× (2 workers) | yes |",
            "| Bursts | throughput ≥ 3× the JDK | 2.50× | 2.50× (2 workers) | **no** |",
            "### Bursts: throughput, in thousand tasks/s",
            "| Cell | millrace | jdk | against the JDK |",
            "| 2 workers | 25000 (12300–30000) | 10000 | 2.50× |");
  }

  @Test
  void aVerdictOnSomeOfTheCellsSaysSo() {
    assertThat(markdown(false)).contains("| yes (partial run) |").doesNotContain("| yes |");
  }

  @Test
  void aSkippedWorkloadKeepsItsRowAndItsNote() {
    var report = new Report();
    report.note("No taskset.");
    report.add("One CPU", List.of(atLeast(1)), Map.of(), false);

    assertThat(report.toMarkdown("")).containsSubsequence("| not measured |", "- No taskset.");
  }

  private static String markdown(boolean whole) {
    var results = new Results();
    results.add("2 workers", OURS, 30_000);
    results.add("2 workers", OURS, 12_345);
    results.add("2 workers", OURS, 25_000);
    results.add("2 workers", "jdk", 10_000);
    var report = new Report();
    report.add("Bursts", List.of(atLeast(2), atLeast(3)), Map.of(TASK_RATE, results), whole);
    return report.toMarkdown("");
  }

  private static Target atLeast(double ratio) {
    return new Target(TASK_RATE, RATIO_AT_LEAST, ratio, JDK);
  }
}
