package dev.millrace.bench.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bench.service.Load.Interval;
import dev.millrace.bench.service.SickDatabase.Result;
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

    assertThat(new Result(prompt, 0, 20, 1_000).meetsTarget()).isTrue();
    assertThat(new Result(prompt, 1, 20, 0).meetsTarget()).isFalse();
  }

  private static Result measure(Pool pool) throws InterruptedException {
    return SickDatabase.measure(new Contender("Test", () -> pool), new Interval(0.05, 0.2), 1);
  }
}
