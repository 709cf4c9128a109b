package dev.millrace.bench.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bench.measure.Work;
import dev.millrace.bench.service.Load.Cpus;
import dev.millrace.bench.service.Load.Interval;
import java.util.List;
import java.util.OptionalDouble;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ScoreTest {
  @Test
  void onlyTasksDueInTheIntervalAreScored() {
    Score score = score(started(4.9, 9), started(5, 5.01), started(14.9, 16), unstarted(15));

    assertThat(score.percentOnTime()).isEqualTo(50);
    assertThat(score.median().describe()).isEqualTo("10.0 ms");
    assertThat(score.longest().describe()).isEqualTo("1.1 s");
  }

  @Test
  void unstartedTaskIsLateAndItsWaitIsALowerBound() {
    Score score = score(started(6, 6), started(7, 7), started(8, 8), unstarted(14));

    assertThat(score.percentOnTime()).isEqualTo(75);
    assertThat(score.median().describe()).isEqualTo("0.0 ms");
    assertThat(score.p99().describe()).isEqualTo("> 4.0 s");
  }

  @Test
  void unstartedTaskMayHaveWaitedLongerThanAnyThatStarted() {
    assertThat(score(started(5, 17), unstarted(14)).longest().describe()).isEqualTo("> 12.0 s");
  }

  @Test
  @Timeout(10)
  void refusedTaskIsLate() throws Exception {
    ExecutorService refusing = Executors.newSingleThreadExecutor();
    refusing.shutdown();
    Load load =
        new Load(
            "test",
            "Test",
            Cpus.IDLE,
            () -> List.of(Flow.burst(3, Work.EMPTY)),
            new Interval(0, 0.001),
            Target.startWithin(99, 60_000));

    Score score = load.run(new Contender("Refusing", () -> Pool.of(refusing, () -> 0)), 1);

    assertThat(score.percentOnTime()).isZero();
    assertThat(score.median().exact()).isFalse();
  }

  @Test
  void targetNeedsBothTheShareAndFewThreads() {
    Score score = score(started(6, 6), started(7, 8));

    assertThat(new Target(50, 20, 4).isMetBy(score)).isTrue();
    assertThat(new Target(51, 20, 4).isMetBy(score)).isFalse();
    assertThat(new Target(50, 20, 3).isMetBy(score)).isFalse();
  }

  /** Scores seconds 5 to 15 of a run on four threads that was given up at 18; 20 ms is on time. */
  private static Score score(Outcome... outcomes) {
    return Score.of(List.of(outcomes), new Interval(5, 15), 18, 20, 4);
  }

  private static Outcome started(double due, double started) {
    return new Outcome(due, false, false, OptionalDouble.of(started), OptionalDouble.empty());
  }

  private static Outcome unstarted(double due) {
    return new Outcome(due, false, false, OptionalDouble.empty(), OptionalDouble.empty());
  }
}
