package dev.millrace.engine.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.sizing.Decision;
import dev.millrace.internal.sizing.Decision.Cause;
import dev.millrace.internal.sizing.Window;
import dev.millrace.stats.SizingAdvice.Reason;
import dev.millrace.stats.SizingAdvice.Work;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What measurements and decisions are said to mean. */
class AdvisorTest {
  @ParameterizedTest
  @CsvSource({
    "1.00, 1.00, CPU_BOUND",
    "1.00, 0.02, CPU_BOUND",
    "0.50, 0.50, MIXED",
    "0.50, 0.02, MIXED",
    "0.10, 0.10, MIXED",
    "0.10, 0.01, WAIT_BOUND",
    "0.00, 0.00, WAIT_BOUND"
  })
  void threadThatWantsACpuAndGetsNoneIsNotWaiting(double wanted, double got, Work work) {
    Window oneBusyThread = new Window(1, 100, 0, got, 1, wanted, 1);

    assertThat(new Advisor(oneBusyThread, 2).work()).isEqualTo(work);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          BACKLOG  | 28 | 0.1 | MORE_MAY_PAY    | Growing to 28: work waits, and CPU use is 5%.
          BACKLOG  | 16 | 2.0 | MORE_MAY_PAY    | Growing to 16: work waits behind long computations.
          CPUS     | 14 | 2.0 | CPU_LIMIT       | Holding at 14: work waits, but CPU use is 100%
          MAXIMUM  | 14 | 0.1 | AT_MAXIMUM      | work waits, and CPU use is 5%, but this is the maximum.
          OVERLOAD | 8  | 0.1 | SHARED_RESOURCE | tasks were quick with 8 threads and slow with more
          """)
  void decisionSaysWhyTasksWait(Cause cause, int to, double cpus, Reason reason, String words) {
    Window backlog = new Window(1, 100, 0, cpus, 14, cpus, 1);

    Advisor.Verdict verdict =
        new Advisor(backlog, 2).explain(new Decision(14, to, cause, backlog, null), 14);

    assertThat(verdict.reason()).isEqualTo(reason);
    assertThat(verdict.explanation()).contains(words);
  }
}
