package dev.millrace.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.micrometer.internal.PoolCounter;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OwnMetersTest extends MeteredPools {
  @BeforeEach
  void bindAllPools() {
    bind(new MillraceMetrics());
  }

  @Test
  void outcomesAreCountedApart() throws Exception {
    MillraceExecutor pool =
        own(MillraceExecutor.builder("orders").threads(1).queueCapacity(1).build());
    run(pool, 4);
    assertThatThrownBy(pool.submit(() -> Integer.parseInt("x"))::get)
        .hasCauseInstanceOf(NumberFormatException.class);
    occupy(pool);
    pool.submit(NOTHING).cancel(false);
    pool.submit(NOTHING).cancel(false);
    pool.execute(NOTHING);
    assertThatThrownBy(() -> pool.execute(NOTHING)).isInstanceOf(RejectedExecutionException.class);
    pool.setRejectedExecutionHandler(Overload.callerRuns());
    run(pool, 3);

    assertThat(outcome("succeeded")).isEqualTo(4);
    assertThat(outcome("failed")).isEqualTo(1);
    assertThat(outcome("cancelled")).isEqualTo(2);
    assertThat(outcome("rejected")).isEqualTo(1);
    assertThat(outcome("ran_in_caller")).isEqualTo(3);
    assertThat(outcome("dropped")).isZero();
  }

  @Test
  void eachCounterReadsItsOwnFigure() {
    PoolStats stats =
        new PoolStats("orders", 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13);
    MillraceExecutor pool = pool("orders", 1);

    assertThat(PoolCounter.outcomes())
        .map(counter -> counter.tagValue() + "=" + counter.read(pool, stats))
        .containsExactly(
            "succeeded=1",
            "failed=2",
            "cancelled=3",
            "rejected=4",
            "ran_in_caller=5",
            "dropped=6",
            "handed_off=7",
            "returned=8",
            "removed=9");
    assertThat(PoolCounter.overdue())
        .map(counter -> counter.tagValue() + "=" + counter.read(pool, stats))
        .containsExactly("queue_timeout=10", "run_timeout=11", "ran_late=12", "missed_run=13");
  }

  @Test
  void timeOutIsCountedAsOverdue() throws Exception {
    MillraceExecutor pool = pool("orders", 1);
    occupy(pool);

    pool.supply(() -> 1, Duration.ofMillis(1)).exceptionally(timeout -> 0).get();

    String series = "millrace_overdue_tasks_total{kind=\"queue_timeout\",name=\"orders\"}";
    eventually(() -> assertThat(scrape()).containsEntry(series, 1.0));
  }

  @Test
  void stuckTaskAndTheOneBehindItAgeBeforeTheyEnd() throws Exception {
    MillraceExecutor pool = pool("orders", 1);
    occupy(pool);
    eventually(() -> assertThat(orders("millrace_running_age_seconds")).isBetween(0.1, 60.0));
    assertThat(orders("millrace_queued_age_seconds")).isZero();

    pool.execute(NOTHING);
    eventually(() -> assertThat(orders("millrace_queued_age_seconds")).isBetween(0.05, 60.0));
    gate.complete(null);

    eventually(() -> assertThat(orders("millrace_running_age_seconds")).isZero());
    eventually(() -> assertThat(orders("millrace_queued_age_seconds")).isZero());
  }

  @Test
  void sizingLimitIsWhatThePoolMayHaveNow() {
    MillraceExecutor pool = own(MillraceExecutor.builder("orders").autoSize(1, 9_000).build());

    assertThat(orders("millrace_sizing_limit_threads"))
        .isEqualTo(pool.sizingAdvice().limit())
        .isLessThan(orders("executor_pool_max_threads"));

    pool.resize(5_000, 9_000);

    assertThat(orders("millrace_sizing_limit_threads")).isEqualTo(5_000);
    assertThat(orders("millrace_sizing_recommended_threads"))
        .isEqualTo(pool.sizingAdvice().recommendedThreads());
  }

  @Test
  void scrapeCallsNothingOfATasks() throws Exception {
    MillraceExecutor pool = pool("orders", 1);
    Runnable untouchable =
        new Runnable() {
          @Override
          public void run() {
            gate.join();
          }

          @Override
          public String toString() {
            run();
            return "as slow as the task";
          }
        };
    pool.execute(untouchable);
    pool.execute(untouchable);

    eventually(() -> assertThat(orders("millrace_running_age_seconds")).isPositive());
    assertThat(scrape().values()).noneMatch(value -> value.isNaN());
  }

  @Test
  void poolNameStaysText() {
    pool("a\"} 1 \\ é", 1);

    assertThat(scrape()).containsEntry("executor_pool_max_threads{name=\"a\\\"} 1 \\\\ é\"}", 1.0);
  }
}
