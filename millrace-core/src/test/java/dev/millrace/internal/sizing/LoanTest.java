package dev.millrace.internal.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** When a blocked pool is lent a thread. */
class LoanTest {
  private static final Bounds TWO_CPUS = new Bounds(1, 256, 2, 2);

  /** A tick in which two long tasks use both CPUs, and another task waits. */
  private static final Sample COMPUTING = new Sample(0.05, 0, 0, 0, 0.1, 2, 2, true);

  @Test
  void shortTasksBehindLongComputationsDoNotWaitLongerAndLonger() {
    Loan loan = new Loan();

    for (int shortTask = 0; shortTask < 10; shortTask++) {
      double waited = 0;
      while (!loan.isBlockedAfter(COMPUTING)) {
        waited += COMPUTING.seconds();
      }
      loan.extend(2, COMPUTING, TWO_CPUS);

      assertThat(loan.lent()).isOne();
      assertThat(waited).isLessThan(2.1);
      loan.end();
      loan.waitAgain();
    }
  }
}
