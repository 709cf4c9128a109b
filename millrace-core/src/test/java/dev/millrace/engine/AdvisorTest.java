package dev.millrace.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.sizing.Window;
import dev.millrace.stats.SizingAdvice.Work;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The kind of work does not depend on how much CPU the machine has to spare. */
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
}
