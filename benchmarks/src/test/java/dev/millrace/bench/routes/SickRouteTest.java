package dev.millrace.bench.routes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bench.routes.Calls.Call;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class SickRouteTest {
  private static final Call PROMPT = new Call(1, 1.002, Calls.OK);

  /** Returns a hundred calls in ten seconds, of which so many are like the given one. */
  private static Calls with(int count, Call odd) {
    List<Call> calls = new ArrayList<>(Collections.nCopies(100 - count, PROMPT));
    calls.addAll(Collections.nCopies(count, odd));
    return Calls.during(calls, 0, 10);
  }

  private static String rowOf(Calls healthy) {
    return new SickRoute(healthy, healthy, healthy).row("App");
  }

  @Test
  void oneSlowRequestInAHundredMeetsTheTargetAndTwoMissIt() {
    Call slow = new Call(1, 1.06, Calls.OK);

    assertThat(rowOf(with(1, slow))).endsWith("| met |\n");
    assertThat(rowOf(with(2, slow))).contains("missed");
  }

  @Test
  void quickRefusalIsNotAQuickAnswer() {
    Calls refused = with(2, new Call(1, 1.001, Calls.REFUSED));

    assertThat(refused.millis(99)).isInfinite();
    assertThat(refused.percentKept()).isEqualTo(98);
    assertThat(rowOf(refused)).contains("not served", "missed");
  }

  @Test
  void onlyWhatIsDueAndServedWithinTheIntervalIsKept() {
    assertThat(with(10, new Call(9, 11, Calls.OK)).percentKept()).isEqualTo(90);
    assertThat(with(10, new Call(10, 11, Calls.OK)).percentKept()).isEqualTo(100);
  }
}
