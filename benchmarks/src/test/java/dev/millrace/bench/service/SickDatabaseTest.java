package dev.millrace.bench.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bench.service.Load.Interval;
import dev.millrace.bench.service.SickDatabase.Result;
import java.util.List;
import java.util.OptionalDouble;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class SickDatabaseTest {
  private static final Executor REFUSING =
      task -> {
        throw new RejectedExecutionException();
      };

  private final Pool pool = Pool.of(Contender.fixed(100));

  @Test
  void refusedQueriesAreNotScoredAsHealthyTasks() throws InterruptedException {
    Result result = measure(pool.through(pool.first(), REFUSING));

    assertThat(result.healthy().longest().exact()).isTrue();
    assertThat(result.healthyRefused()).isZero();
    assertThat(result.queriesRefused()).isPositive();
    assertThat(result.queriesPerSecond()).isZero();
  }

  @Test
  void refusedHealthyTasksAreLateAndCounted() throws InterruptedException {
    Result result = measure(pool.through(REFUSING, pool.second()));

    assertThat(result.healthy().percentOnTime()).isZero();
    assertThat(result.healthyRefused()).isPositive();
    assertThat(result.queriesRefused()).isZero();
  }

  @Test
  void oneRefusalMissesTheTarget() {
    Wait none = new Wait(0, true);
    Score prompt = new Score(none, none, none, 99.9, 1);

    assertThat(new Result(prompt, 0, 20, 1_000, List.of()).meetsTarget()).isTrue();
    assertThat(new Result(prompt, 1, 20, 0, List.of()).meetsTarget()).isFalse();
  }

  @Test
  void chartCountsHealthyTasksInTheSecondInWhichTheyEnded() {
    OptionalDouble never = OptionalDouble.empty();
    List<Outcome> outcomes =
        List.of(
            ended(0.2, false),
            ended(0.9, false),
            ended(1.5, true),
            ended(2.5, false),
            ended(3.5, false),
            new Outcome(1.5, false, false, never, never));

    Result result = Result.of(new Trial.Result(outcomes, 6, 1), new Interval(1, 3));

    assertThat(result.healthyEnded()).containsExactly(2, 0, 1);
  }

  private static Outcome ended(double seconds, boolean query) {
    return new Outcome(0, query, false, OptionalDouble.of(0), OptionalDouble.of(seconds));
  }

  private static Result measure(Pool pool) throws InterruptedException {
    return SickDatabase.measure(new Contender("Test", () -> pool), new Interval(0.05, 0.2), 1);
  }
}
