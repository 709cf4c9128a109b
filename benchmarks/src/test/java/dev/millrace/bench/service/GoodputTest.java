package dev.millrace.bench.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bench.service.Load.Interval;
import java.util.List;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class GoodputTest {
  @Test
  void onlyAnswersInTimeAndDuringTheOverloadCount() {
    Goodput result =
        score(answered(0.5, 0.6), answered(1, 1.2), answered(1.1, 1.5), answered(2.9, 3.1));

    assertThat(result.percent()).isEqualTo(25);
  }

  @Test
  void onlyRefusalsBeforeTheOverloadCountAgainstThePool() {
    assertThat(score(refused(0.5), refused(1.5), refused(3.2)).refusedBefore()).isEqualTo(1);
  }

  @Test
  void poolIsNormalAfterItsLastRefusedOrSlowRequest() {
    assertThat(score(refused(2.5), answered(4, 4.05)).toNormal()).isEqualTo(new Wait(0, true));
    assertThat(score(refused(3.25), answered(4, 4.05)).toNormal()).isEqualTo(new Wait(250, true));
    assertThat(score(refused(3.25), answered(4, 4.2)).toNormal()).isEqualTo(new Wait(1_000, true));
  }

  @Test
  void poolThatIsStillSlowAtTheEndHasNotRecovered() {
    assertThat(score(answered(5.75, 6)).toNormal().describe()).isEqualTo("> 2.7 s");
  }

  @Test
  void targetNeedsAllThreeFigures() {
    Wait prompt = new Wait(1_000, true);

    assertThat(new Goodput(95, 0, prompt).meetsTarget()).isTrue();
    assertThat(new Goodput(94.9, 0, prompt).meetsTarget()).isFalse();
    assertThat(new Goodput(95, 1, prompt).meetsTarget()).isFalse();
    assertThat(new Goodput(95, 0, new Wait(1_001, true)).meetsTarget()).isFalse();
    assertThat(new Goodput(95, 0, new Wait(900, false)).meetsTarget()).isFalse();
  }

  @Test
  @Timeout(30)
  void unboundedQueueMissesTheTargetWithoutARefusal() throws InterruptedException {
    Contender jdk = Contender.of("JDK", () -> Contender.fixed(10));

    Goodput result = OverloadTable.measure(jdk, 5, new Interval(0.1, 0.9), 1, 1);

    assertThat(result.percent()).isLessThan(70);
    assertThat(result.refusedBefore()).isZero();
    assertThat(result.toNormal().exact()).isFalse();
  }

  /** Scores a run of 6 s on a capacity of 2 a second, with an overload from second 1 to 3. */
  private static Goodput score(Outcome... requests) {
    return Goodput.of(List.of(requests), 2, new Interval(1, 3), 6);
  }

  private static Outcome answered(double due, double ended) {
    return new Outcome(due, false, false, OptionalDouble.of(due), OptionalDouble.of(ended));
  }

  private static Outcome refused(double due) {
    return new Outcome(due, false, true, OptionalDouble.empty(), OptionalDouble.empty());
  }
}
