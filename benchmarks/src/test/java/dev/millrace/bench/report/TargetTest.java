package dev.millrace.bench.report;

import static dev.millrace.bench.report.Figure.ALLOCATION;
import static dev.millrace.bench.report.Figure.START_P99;
import static dev.millrace.bench.report.Figure.TASK_RATE;
import static dev.millrace.bench.report.Results.OURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.bench.report.Target.Rule;
import dev.millrace.bench.report.Target.Verdict;
import java.util.List;
import org.junit.jupiter.api.Test;

class TargetTest {
  private static final Baseline PEERS = new Baseline("the peers", List.of("a", "b"));

  private final Results results = new Results();

  @Test
  void meanIsGeometricAndUsesTheFastestPeerOfEachCell() {
    cell("first", 80, 10, 5);
    cell("second", 10, 1, 20);

    Verdict verdict = judge(TASK_RATE, Rule.MEAN_RATIO_AT_LEAST, 1.9);

    assertThat(verdict.mean().orElseThrow()).isCloseTo(2, within(1e-9));
    assertThat(verdict.holds()).isTrue();
    assertThat(verdict.complete()).isTrue();
    assertThat(judge(TASK_RATE, Rule.MEAN_RATIO_AT_LEAST, 2.1).holds()).isFalse();
  }

  @Test
  void oneSlowCellBreaksAFloor() {
    cell("fast", 80, 10, 5);
    cell("slow", 10, 1, 20);

    Verdict verdict = judge(TASK_RATE, Rule.RATIO_AT_LEAST, 0.9);

    assertThat(verdict.holds()).isFalse();
    assertThat(verdict.worstCell()).isEqualTo("slow");
    assertThat(judge(TASK_RATE, Rule.RATIO_AT_LEAST, 0.5).holds()).isTrue();
  }

  @Test
  void latencyIsComparedWithTheLowestPeerAndItsHighestRatioIsTheWorst() {
    cell("good", 10, 20, 40);
    cell("bad", 30, 60, 10);

    Verdict verdict = judge(START_P99, Rule.RATIO_AT_MOST, 2);

    assertThat(verdict.worst()).isEqualTo(3);
    assertThat(verdict.holds()).isFalse();
    assertThat(judge(START_P99, Rule.RATIO_AT_MOST, 3).holds()).isTrue();
  }

  @Test
  void excessIsADifference() {
    cell("only", 250, 100, 900);

    assertThat(judge(START_P99, Rule.EXCESS_AT_MOST, 150).holds()).isTrue();
    assertThat(judge(START_P99, Rule.EXCESS_AT_MOST, 149).holds()).isFalse();
  }

  @Test
  void anAmountNeedsNoPeerAndUnderExcludesItsBound() {
    results.add("only", OURS, 8);

    assertThat(new Target(ALLOCATION, Rule.UNDER, 8).judge(results).orElseThrow().holds())
        .isFalse();
    assertThat(new Target(ALLOCATION, Rule.AT_MOST, 8).judge(results).orElseThrow().holds())
        .isTrue();
  }

  @Test
  void aCellCountsAsTheMedianOfItsIterations() {
    cell("only", 1, 10, 10);
    results.add("only", OURS, 1_000);
    results.add("only", OURS, 30);

    assertThat(judge(TASK_RATE, Rule.RATIO_AT_LEAST, 1).worst()).isEqualTo(3);
  }

  @Test
  void aMissingPeerMakesTheVerdictIncomplete() {
    results.add("only", OURS, 20);
    results.add("only", "a", 10);

    assertThat(judge(TASK_RATE, Rule.RATIO_AT_LEAST, 1).complete()).isFalse();
  }

  @Test
  void withoutAnyPeerThereIsNoVerdict() {
    results.add("only", OURS, 20);
    results.add("only", "not a peer", 10);

    assertThat(new Target(TASK_RATE, Rule.RATIO_AT_LEAST, 1, PEERS).judge(results)).isEmpty();
  }

  private void cell(String name, double ours, double a, double b) {
    results.add(name, OURS, ours);
    results.add(name, "a", a);
    results.add(name, "b", b);
  }

  private Verdict judge(Figure figure, Rule rule, double bound) {
    return new Target(figure, rule, bound, PEERS).judge(results).orElseThrow();
  }
}
