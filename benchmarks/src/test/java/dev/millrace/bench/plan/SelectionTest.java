package dev.millrace.bench.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class SelectionTest {
  private static final Suite POOL = Suite.ALL.get(0);

  @ParameterizedTest
  @CsvSource({
    "brust, Unknown workload 'brust'",
    "--pools=jdk-linkd, Unknown pool 'jdk-linkd'",
    "--workers=0, '--workers must be 1 to 1000, not 0'",
    "--forks=0, '--forks must be at least 1, not 0'",
    "--time=NaN, '--time must be 0.05 to 50, not NaN'",
    "--prof=nothing, profiler 'nothing'"
  })
  void aBadArgumentIsNamed(String argument, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(parse(argument)::check)
        .withMessageContaining(message);
  }

  @Test
  void byDefaultAWorkloadRunsThePeersThatItsTargetsName() {
    Selection selection = parse("submit");

    assertThat(selection.contenders(POOL, onlyWorkload(selection)))
        .containsExactly("millrace", "jdk-linked", "jdk-array");
  }

  @Test
  void filtersReplaceTheDefaults() {
    Selection selection = parse("submit", "--pools", "jetty,millrace", "--workers", "3,5");
    Workload workload = onlyWorkload(selection);

    assertThat(selection.contenders(POOL, workload)).containsExactly("millrace", "jetty");
    assertThat(selection.workers(POOL, workload)).containsExactly(3, 5);
  }

  @Test
  void aLongRunLeavesOutNoWorkerCount() {
    Selection selection = parse("sleep", "--long");

    assertThat(selection.workers(POOL, onlyWorkload(selection))).containsExactly(2, 16, 200);
  }

  private static Selection parse(String... arguments) {
    return CommandLine.populateCommand(new Selection(), arguments);
  }

  private static Workload onlyWorkload(Selection selection) {
    assertThat(selection.workloads(POOL)).hasSize(1);
    return selection.workloads(POOL).get(0);
  }
}
