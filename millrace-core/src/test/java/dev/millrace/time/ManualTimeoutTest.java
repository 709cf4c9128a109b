package dev.millrace.time;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.policy.Overload;
import dev.millrace.policy.Repeat;
import dev.millrace.stats.TaskFailure;
import dev.millrace.stats.TaskFailure.Kind;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/** Time-outs, rates and blocked tasks on a manual clock. */
@SuppressWarnings("FutureReturnValueIgnored")
class ManualTimeoutTest extends OnManualClock {
  private Callable<String> taking(Duration time) {
    return () -> {
      clock.sleep(time);
      return "done";
    };
  }

  @Test
  void bulkCallsThatWaitForALanesRateTakeNoRealTime() {
    MillraceExecutor pool = executor(builder -> builder.lane("api", lane -> lane.maxRate(1)));
    Lane api = pool.lane("api");
    List<Integer> items = List.of(1, 2, 3, 4, 5);
    for (int round = 0; round < 50; round++) {
      Future<List<Integer>> job =
          pool.submit(
              () -> {
                api.invokeAll(List.of(() -> 1, () -> 2));
                api.forEach(items, item -> {});
                return api.map(items, item -> 10 * item).toList();
              });

      clock.advance(Duration.ofSeconds(10));
      assertThat(job).isNotDone();
      clock.advance(Duration.ofSeconds(2));
      assertThat(job).succeedsWithin(Duration.ZERO).isEqualTo(List.of(10, 20, 30, 40, 50));
    }
  }

  @Test
  void runTimeoutFiresOnTimeAndItsTaskEnds() {
    MillraceExecutor pool = executor(builder -> builder.runTimeout(SECOND));
    for (int round = 1; round <= ROUNDS; round++) {
      Future<String> slow = pool.submit(taking(HOUR));

      clock.advance(SECOND.minusNanos(1));
      assertThat(slow).isNotDone();
      clock.advance(Duration.ofNanos(1));

      assertThatThrownBy(() -> slow.get(0, SECONDS)).hasCauseInstanceOf(TimeoutException.class);
      assertThat(pool.stats().failed()).isEqualTo(round);
      assertThat(pool.stats().runTimeouts()).isEqualTo(round);
      assertThat(failures).hasSize(round);
    }
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void virtualThreadsTimeOutAndBecomeIdle() throws Exception {
    MillraceExecutor pool = executor(builder -> builder.virtualThreads().runTimeout(SECOND));
    for (int round = 1; round <= ROUNDS; round++) {
      pool.execute(() -> pool.execute(() -> {}));
      pool.awaitIdle(HOUR);
      assertThat(pool.stats().succeeded()).isEqualTo(2L * round);

      pool.submit(taking(HOUR));
      clock.advance(SECOND);
      assertThat(pool.stats().failed()).isEqualTo(round);
      assertThat(failures).hasSize(round);
    }
  }

  @Test
  void jumpTimesOutNoQuickTask() {
    MillraceExecutor pool = executor(builder -> builder.runTimeout(SECOND).queueTimeout(SECOND));
    MillraceScheduler jobs = scheduler(builder -> builder.runTimeout(SECOND));
    for (int round = 1; round <= ROUNDS; round++) {
      pool.supply(() -> 1, SECOND);
      jobs.schedule(() -> pool.submit(() -> {}), 5, SECONDS);

      clock.advance(HOUR);

      assertThat(pool.stats().succeeded()).isEqualTo(2L * round);
      assertThat(failures).isEmpty();
    }
  }

  @Test
  void taskOnALatchTimesOutWhetherItBeganBeforeTheAdvanceOrInIt() {
    bePatientFor(100);
    MillraceScheduler jobs = scheduler(builder -> builder.runTimeout(Duration.ofSeconds(5)));
    Gate gate = pools.gate();
    jobs.execute(gate);
    gate.awaitArrivals(1);
    jobs.schedule(gate, 10, SECONDS);

    clock.advance(Duration.ofSeconds(14));
    assertThat(gate.interrupts()).isOne();
    clock.advance(SECOND);

    assertThat(gate.interrupts()).isEqualTo(2);
    assertThat(jobs.stats().failed()).isEqualTo(2);
    assertThat(failures).extracting(TaskFailure::kind).containsOnly(Kind.RUN_TIMEOUT).hasSize(2);
  }

  @Test
  void sleepingAndSpinningTasksTimeOutToo() {
    bePatientFor(100);
    MillraceExecutor pool = executor(builder -> builder.threads(2).runTimeout(SECOND));
    pool.submit(() -> takeMillis(HOUR.toMillis()));
    pool.execute(
        () -> {
          while (!Thread.currentThread().isInterrupted()) {
            Thread.yield();
          }
        });

    clock.advance(SECOND);

    assertThat(pool.stats().runTimeouts()).isEqualTo(2);
    assertThat(pool.stats().failed()).isEqualTo(2);
  }

  @Test
  void taskThatIgnoresItsInterruptIsLeftRunning() {
    bePatientFor(20);
    Future<?> deaf =
        scheduler(builder -> builder.runTimeout(SECOND))
            .schedule(pools.gate().ignoringInterrupts(), 1, SECONDS);

    clock.advance(HOUR);

    assertThatThrownBy(() -> deaf.get(0, SECONDS)).hasCauseInstanceOf(TimeoutException.class);
  }

  @Test
  void queuedTasksTimeOutBehindABlockedOne() {
    bePatientFor(20);
    MillraceExecutor pool = executor(builder -> builder.threads(1).queueTimeout(SECOND));
    pool.execute(pools.gate());
    for (int round = 1; round <= ROUNDS; round++) {
      CompletableFuture<String> fallback = pool.supply(() -> "ran").exceptionally(e -> "late");

      clock.advance(SECOND);

      assertThat(fallback).isCompletedWithValue("late");
      assertThat(pool.stats().queueTimeouts()).isEqualTo(round);
      assertThat(failures).hasSize(round);
    }
  }

  @Test
  void blockedTaskThatIsReleasedIsWaitedForAgain() {
    bePatientFor(20);
    BlockingQueue<Integer> inbox = new LinkedBlockingQueue<>();
    AtomicInteger handled = new AtomicInteger();
    executor(builder -> builder)
        .submit(
            () -> {
              while (true) {
                handled.addAndGet(inbox.take());
              }
            });
    scheduler().scheduleAtFixedRate(() -> inbox.add(1), 1, 1, SECONDS);

    for (int round = 1; round <= ROUNDS; round++) {
      clock.advance(SECOND);
      assertThat(handled).hasValue(2 * round - 1);
      inbox.add(1);
      clock.advance(Duration.ZERO);
      assertThat(handled).hasValue(2 * round);
    }
  }

  @Test
  void taskThatIsNotifiedIsWaitedForAgain() {
    Object monitor = new Object();
    AtomicInteger sent = new AtomicInteger();
    AtomicInteger seen = new AtomicInteger();
    bePatientFor(100);
    executor(builder -> builder)
        .submit(
            () -> {
              synchronized (monitor) {
                while (true) {
                  seen.set(sent.get());
                  monitor.wait();
                }
              }
            });

    for (int round = 0; round < ROUNDS; round++) {
      clock.advance(SECOND);
      assertThat(seen).hasValue(round);
      synchronized (monitor) {
        sent.incrementAndGet();
        monitor.notifyAll();
      }
    }
  }

  @Test
  void supplysOwnLimitAndItsCallbacksFollowTheClock() {
    MillraceExecutor pool = executor(builder -> builder);
    for (int round = 0; round < ROUNDS; round++) {
      long start = seconds();
      var slow = pool.supply(taking(HOUR), SECOND).handleAsync((result, e) -> seconds(), pool);
      var inTime = pool.supply(taking(SECOND), Duration.ofSeconds(2));

      clock.advance(Duration.ofSeconds(3));

      assertThat(slow).isCompletedWithValue(start + 1);
      assertThat(inTime).isCompletedWithValue("done");
    }
  }

  @Test
  void repeatingJobSurvivesItsTimeouts() {
    MillraceScheduler jobs = scheduler();
    jobs.repeat(
        Repeat.of("job", HOUR, HOUR).withRunTimeout(SECOND),
        () -> assertThatThrownBy(taking(HOUR)::call).isInstanceOf(InterruptedException.class));

    clock.advance(Duration.ofDays(1).plus(SECOND));

    assertThat(failures).extracting(TaskFailure::kind).containsOnly(Kind.RUN_TIMEOUT).hasSize(24);
  }

  @Test
  void waitForRoomEndsByEitherClock() {
    MillraceExecutor pool =
        executor(builder -> builder.threads(1).queueCapacity(0).whenFull(Overload.block(HOUR)));
    pool.submit(taking(Duration.ofDays(1)));
    Background<Void> submitter = Background.run(() -> pool.execute(() -> {})).parked();

    clock.advance(HOUR);
    assertThat(submitter.failure()).hasMessageContaining("no room within");

    pool.setRejectedExecutionHandler(Overload.block(Duration.ofMillis(1)));
    assertThatThrownBy(() -> pool.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
  }

  private MillraceExecutor twoASecond() {
    return executor(builder -> builder.lane("api", lane -> lane.maxRate(2)));
  }

  @Test
  void rateSpacesStartsExactly() throws Exception {
    MillraceExecutor pool = twoASecond();
    List<Long> millis = new ArrayList<>();
    for (int i = 0; i <= 2 * ROUNDS; i++) {
      pool.lane("api").execute(() -> millis.add(clock.nanoTime() / 1_000_000));
    }
    pool.awaitIdle(HOUR);
    assertThat(millis).containsExactly(0L);

    for (int round = 1; round <= ROUNDS; round++) {
      clock.advance(SECOND);
      assertThat(millis).hasSize(2 * round + 1).endsWith(1000L * round - 500, 1000L * round);
      assertThat(pool.lanes().get(0).succeeded()).isEqualTo(2 * round + 1);
    }
  }

  @Test
  void shutDownPoolDrainsAtItsRate() throws Exception {
    MillraceExecutor pool = twoASecond();
    for (int i = 0; i < 3; i++) {
      pool.lane("api").execute(() -> {});
    }
    pool.shutdown();
    assertThat(pool.awaitTermination(0, SECONDS)).isFalse();

    clock.advance(SECOND);

    assertThat(pool.isTerminated()).isTrue();
  }

  @Test
  void closeAdvancesAsFarAsItsTasksNeed() {
    MillraceExecutor pool = twoASecond();
    Lane api = pool.lane("api");
    for (int i = 0; i < 5; i++) {
      api.execute(() -> {});
    }
    api.close();
    assertThat(seconds()).isEqualTo(2);

    CompletableFuture<String> slow = pool.supply(taking(SECOND));
    pool.close();

    assertThat(slow).isCompletedWithValue("done");
    assertThat(seconds()).isEqualTo(3);
    assertThat(pool.stats().succeeded()).isEqualTo(6);
  }

  @Test
  void closeAdvancesForATaskThatWaitsForAnotherPoolsTimer() {
    bePatientFor(20);
    MillraceExecutor pool = executor(builder -> builder);
    CompletableFuture<String> backOff = new CompletableFuture<>();
    scheduler().schedule(() -> backOff.complete("done"), 5, SECONDS);
    CompletableFuture<String> retried = pool.supply(backOff::join);

    pool.close();

    assertThat(retried).isCompletedWithValue("done");
    assertThat(seconds()).isEqualTo(5);
  }

  @Test
  void closeAdvancesForTheCallbackOfATimeout() {
    MillraceExecutor pool = executor(builder -> builder);
    var fallback =
        pool.supply(taking(HOUR), SECOND)
            .exceptionally(e -> "" + catchThrowable(taking(SECOND)::call));

    pool.close();

    assertThat(fallback).isCompletedWithValue("null");
    assertThat(seconds()).isEqualTo(2);
  }

  @Test
  void closeDoesNotWaitForAnotherPoolsTask() {
    executor(builder -> builder).execute(pools.gate());
    MillraceExecutor pool = executor(builder -> builder);
    pool.supply(Executors.callable(() -> takeMillis(50)), SECOND);

    pool.close();

    assertThat(pool.stats().succeeded()).isOne();
    assertThat(clock.nanoTime()).isZero();
  }

  @Test
  void closeCancelsPendingTimersWithoutMovingTheClock() {
    MillraceScheduler jobs = scheduler(builder -> builder.runTimeout(SECOND));
    Future<?> pending = jobs.schedule(() -> {}, 1, SECONDS);
    jobs.execute(() -> takeMillis(10));

    jobs.close();

    assertThat(pending).isCancelled();
    assertThat(clock.nanoTime()).isZero();
  }
}
