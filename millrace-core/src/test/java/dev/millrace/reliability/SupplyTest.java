package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.pause;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.spin;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The pool always completes the future of {@code supply}, and cancelling it cancels the task. */
class SupplyTest extends PoolFixture {
  private final AtomicInteger runs = new AtomicInteger();

  @EveryDoor
  void futureCarriesTheResultOrTheVeryFailure(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    IOException checked = new IOException("checked");

    assertThat(resultOf(pool.supply(() -> "ran", NEVER))).isEqualTo("ran");
    assertThat(resultOf(pool.<String>supply(() -> null))).isNull();
    assertThat(failureOf(pool.supply(failing(checked)))).isSameAs(checked);
  }

  @EveryDoor
  void cancellingAQueuedFutureKeepsItsTaskFromRunning(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Gate gate = occupy(pool);

    assertThat(pool.supply(runs::incrementAndGet).cancel(false)).isTrue();

    gate.open();
    PoolStats stats = finish(pool);
    assertThat(runs).hasValue(0);
    assertThat(stats.cancelled()).isOne();
    assertThat(stats.total()).isEqualTo(2);
  }

  @EveryDoor
  void cancellingARunningFutureInterruptsItsTask(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Gate gate = pools.gate();
    CompletableFuture<String> future = pool.supply(gate.thenReturn("ran"));
    gate.awaitArrivals(1);

    assertThat(future.cancel(true)).isTrue();

    gate.awaitInterrupts(1);
    assertThat(future).isCancelled();
    assertThat(finish(pool).cancelled()).isOne();
  }

  @EveryDoor
  void timeOutEndsTheWaitInTheQueue(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Gate gate = occupy(pool);

    Future<Integer> future = pool.supply(runs::incrementAndGet, SOON);

    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
    gate.open();
    PoolStats stats = finish(pool);
    assertThat(runs).hasValue(0);
    assertThat(List.of(stats.queueTimeouts(), stats.failed(), stats.total()))
        .containsExactly(1L, 1L, 2L);
  }

  @EveryDoor
  void timeOutEndsARunThatIgnoresTheInterrupt(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Gate gate = pools.gate();

    Future<?> future =
        pool.supply(Executors.callable(gate.ignoringInterrupts()), Duration.ofMillis(100));

    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
    eventually("a run was interrupted", () -> gate.interrupts() == gate.arrivals());
    gate.open();
    PoolStats stats = finish(pool);
    assertThat(stats.runTimeouts() + stats.queueTimeouts()).isOne();
    assertThat(List.of(stats.failed(), stats.total())).containsOnly(1L);
  }

  @Test
  void timeOutCoversWaitingAndRunningTogether() {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = occupy(pool);
    Duration part = Duration.ofMillis(1_500);
    Future<?> future = pool.supply(Executors.callable(() -> pause(part)), Duration.ofMillis(1_600));

    pause(part);
    gate.open();

    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
  }

  @Test
  void shortTimeOutIsNotHeldUpByALongerOneAheadOfIt() {
    MillraceExecutor pool = open(builder().threads(1).queueTimeout(NEVER));
    occupy(pool);
    Future<String> patient = pool.supply(() -> "ran", NEVER);

    assertThat(failureOf(pool.supply(() -> "ran", SOON))).isInstanceOf(TimeoutException.class);

    assertThat(patient).isNotDone();
  }

  @Test
  void poolsOwnDeadlineAppliesIfItIsTheShorter() {
    MillraceExecutor pool = open(builder().threads(1).runTimeout(SOON));

    Future<String> future = pool.supply(pools.gate().thenReturn("ran"), NEVER);

    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
  }

  @EveryDoor
  void timeOutCoversTheWaitForRoom(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(Overload.block()));
    Gate gate = saturate(pool);

    Background<?> caller = Background.call(() -> pool.supply(runs::incrementAndGet, SOON).get());

    assertThat(caller.failure()).hasCauseInstanceOf(TimeoutException.class);
    gate.open();
    assertThat(finish(pool).total()).isEqualTo(3);
    assertThat(runs).hasValue(0);
  }

  @Test
  void timeOutHoldsForATaskThatWasHandedOffEvenOnceThePoolHasEnded() {
    MillraceExecutor spare = open(builder().threads(1));
    occupy(spare);
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(0).whenFull(Overload.fallback(spare)));
    Gate gate = occupy(pool);
    Future<String> future = pool.supply(() -> "ran", Duration.ofMillis(200));

    gate.open();
    finish(pool);

    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
  }

  @EveryDoor
  void refusalIsThrownToTheCallerAndNeverTimesOutLater(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(0));
    Gate gate = occupy(pool);

    // Long enough that it cannot pass before the pool has refused the task.
    assertThatThrownBy(() -> pool.supply(() -> "ran", Duration.ofSeconds(1)))
        .isInstanceOf(RejectedExecutionException.class);

    pause(Duration.ofMillis(1_100));
    gate.open();
    assertThat(finish(pool).total()).isEqualTo(2);
    assertThat(pools.log().messages(pool.name())).isEmpty();
  }

  @EveryDoor
  void cancelRacingWithTheRunGivesOneOutcome(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    List<CompletableFuture<Integer>> futures = new ArrayList<>();

    for (int i = 0; i < 3_000; i++) {
      CompletableFuture<Integer> future = pool.supply(runs::incrementAndGet, NEVER);
      futures.add(future);
      spin(Duration.ofNanos(10_000));
      future.cancel(true);
    }

    PoolStats stats = finish(pool);
    assertThat(futures).allMatch(Future::isDone);
    assertThat(futures).filteredOn(Future::isCancelled).hasSize((int) stats.cancelled());
    assertThat(stats.total()).isEqualTo(3_000);
  }
}
