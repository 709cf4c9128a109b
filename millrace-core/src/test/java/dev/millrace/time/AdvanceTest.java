package dev.millrace.time;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.PoolExtension;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What has run when {@code advance} returns. The lists are plain, since that orders the writes. */
@SuppressWarnings("FutureReturnValueIgnored")
class AdvanceTest extends OnManualClock {
  @Test
  void effectsFuturesStatsAndListenerAreUpToDate() {
    MillraceScheduler jobs = scheduler();
    for (int round = 1; round <= ROUNDS; round++) {
      Future<String> sent = jobs.schedule(() -> "sent", 1, SECONDS);
      jobs.schedule(() -> Integer.parseInt("?"), 1, SECONDS);

      clock.advance(SECOND.minusNanos(1));
      assertThat(sent).isNotDone();
      clock.advance(Duration.ofNanos(1));

      assertThat(sent).isDone();
      assertThat(jobs.stats().succeeded()).isEqualTo(round);
      assertThat(jobs.stats().failed()).isEqualTo(round);
      assertThat(failures).hasSize(round);
    }
  }

  @Test
  void chainedRetriesEachSeeTheirOwnDeadline() {
    List<Long> attempts = new ArrayList<>();
    retry(scheduler(), attempts, 1);

    clock.advance(HOUR);

    assertThat(attempts).containsExactly(60L, 180L, 420L, 900L);
    assertThat(seconds()).isEqualTo(3_600);
  }

  private void retry(MillraceScheduler jobs, List<Long> attempts, int minutes) {
    jobs.schedule(
        () -> {
          attempts.add(seconds());
          if (attempts.size() < 4) {
            retry(jobs, attempts, 2 * minutes);
          }
        },
        minutes,
        MINUTES);
  }

  @Test
  void tiesRunInOrderOfSchedulingOnManyThreads() {
    MillraceScheduler jobs = scheduler(builder -> builder.threads(4));
    List<Integer> order = new ArrayList<>();
    IntStream.range(0, 2_000).forEach(i -> jobs.schedule(() -> order.add(i), 30, SECONDS));

    clock.advance(HOUR);

    assertThat(order).hasSize(2_000).isSorted();
  }

  @Test
  void timersOfSeveralPoolsRunInDeadlineOrder() {
    List<MillraceScheduler> both = List.of(scheduler(), scheduler());
    List<Long> times = new ArrayList<>();
    for (int i = 100; i > 0; i--) {
      both.get(i % 2).schedule(() -> times.add(seconds()), i, SECONDS);
      both.get(i % 2).schedule(() -> times.add(-1L), i * 999L, SECONDS).cancel(false);
    }

    clock.advance(Duration.ofDays(2));

    assertThat(times).hasSize(100).isSorted().doesNotHaveDuplicates().startsWith(1L);
  }

  @Test
  void workHandedToOtherPoolsLanesAndStagesIsWaitedFor() {
    MillraceExecutor first = executor(builder -> builder);
    MillraceScheduler jobs = scheduler();
    MillraceExecutor last =
        executor(builder -> builder.threads(0, 2).keepAlive(Duration.ofNanos(1)));
    List<Long> times = new ArrayList<>();
    jobs.scheduleAtFixedRate(
        () ->
            last.supply(() -> 1)
                .thenApplyAsync(n -> n, first.lane("db"))
                .thenApplyAsync(n -> n)
                .thenRunAsync(() -> jobs.execute(() -> times.add(seconds())), last),
        1,
        1,
        SECONDS);

    for (int round = 1; round <= ROUNDS; round++) {
      clock.advance(SECOND);
      assertThat(times).hasSize(round).endsWith((long) round);
      assertThat(first.lanes().get(0).succeeded()).isEqualTo(round);
    }
  }

  @Test
  void periodicTasksMissNoRun() {
    MillraceScheduler jobs = scheduler();
    int[] runs = new int[3];
    jobs.scheduleAtFixedRate(() -> runs[0]++, 1, 1, MINUTES);
    jobs.scheduleWithFixedDelay(() -> runs[1]++, 0, 1, MINUTES);
    jobs.repeat("job", HOUR, HOUR, () -> runs[2]++);

    clock.advance(Duration.ofDays(1));

    assertThat(runs).containsExactly(1_440, 1_441, 24);
    assertThat(jobs.stats().missedRuns()).isZero();
  }

  @Test
  void taskThatTakesRealTimeIsWaitedFor() {
    MillraceScheduler jobs = scheduler(builder -> builder.runTimeout(SECOND));
    ExecutorService other = pools.manage(Executors.newSingleThreadExecutor());
    List<Long> times = new ArrayList<>();
    jobs.schedule(() -> takeMillis(30), 1, SECONDS);
    jobs.schedule(() -> times.add(other.submit(this::secondsLater).get()), 2, SECONDS);
    jobs.schedule(() -> times.add(secondsLater()), 3, SECONDS);

    clock.advance(HOUR);

    assertThat(times).containsExactly(2L, 3L);
    assertThat(failures).isEmpty();
  }

  private long secondsLater() {
    takeMillis(30);
    return seconds();
  }

  @Test
  void dueTaskThatOutlastsThePatienceIsStillWaitedFor() {
    bePatientFor(1);
    MillraceScheduler jobs = scheduler();
    ExecutorService other = pools.manage(Executors.newSingleThreadExecutor());
    List<Long> times = new ArrayList<>();
    jobs.schedule(
        () -> {
          other.submit(() -> takeMillis(50)).get();
          return jobs.schedule(() -> times.add(seconds()), 1, SECONDS);
        },
        1,
        SECONDS);

    clock.advance(HOUR);

    assertThat(times).containsExactly(2L);
  }

  @Test
  void taskMayWaitForALaterTimer() {
    MillraceScheduler jobs = scheduler(builder -> builder.threads(2));
    MillraceExecutor pool = executor(builder -> builder);
    for (int round = 0; round < ROUNDS; round++) {
      long start = seconds();
      CompletableFuture<Long> later =
          pool.supply(() -> jobs.schedule(this::seconds, 5, SECONDS).get());

      clock.advance(Duration.ofSeconds(4));
      assertThat(later).isNotDone();
      clock.advance(SECOND);
      assertThat(later).isCompletedWithValue(start + 5);
    }
  }

  @Test
  void onlyThreadLendsItsSlotToTheTimerThatItWaitsFor() {
    MillraceScheduler jobs = scheduler(builder -> builder.threads(1));
    CompletableFuture<Long> later =
        jobs.supply(() -> jobs.schedule(this::seconds, 5, SECONDS).get());

    clock.advance(HOUR);

    assertThat(later).isCompletedWithValue(5L);
  }

  @Test
  void laneTaskLendsItsPermitToTheChildThatItWaitsFor() {
    var lane =
        executor(builder -> builder.lane("api", api -> api.maxConcurrency(1).maxRate(1)))
            .lane("api");
    for (int round = 0; round < 10; round++) {
      long start = seconds();
      CompletableFuture<Long> child = lane.supply(() -> lane.submit(this::seconds).get());

      clock.advance(HOUR);

      assertThat(child).isCompletedWithValue(start + 1);
    }
  }

  @Test
  void rateSetsNoTimerWhileAnotherLimitHoldsTheLane() {
    var api =
        executor(
                builder ->
                    builder.threads(4).lane("api", lane -> lane.maxConcurrency(1).maxRate(50)))
            .lane("api");
    Callable<Long> slowCall =
        () -> {
          clock.sleep(SECOND.multipliedBy(5));
          return seconds();
        };
    List<Future<Long>> calls = List.of(api.submit(slowCall), api.submit(slowCall));

    clock.advance(HOUR); // It throws if timers keep falling due at one instant.

    assertThat(calls.get(0)).succeedsWithin(Duration.ZERO).isEqualTo(5L);
    assertThat(calls.get(1)).succeedsWithin(Duration.ZERO).isEqualTo(10L);
  }

  @Test
  void callbackOnAHelperThreadMayWaitForTheClock() {
    MillraceScheduler jobs = scheduler();
    for (int round = 0; round < ROUNDS; round++) {
      CompletableFuture<Boolean> slept =
          jobs.supply(() -> SECOND)
              .thenApplyAsync(time -> catchThrowable(() -> clock.sleep(time)) == null);

      clock.advance(SECOND);

      assertThat(slept).isCompletedWithValue(true);
    }
  }

  @Test
  void schedulerGrowsPastSleepingTasksAndAFixedOneRunsLate() {
    List<Long> times = new ArrayList<>();
    for (MillraceScheduler jobs : List.of(scheduler(), scheduler(builder -> builder.threads(1)))) {
      jobs.schedule(
          () -> {
            clock.sleep(Duration.ofSeconds(10));
            return null;
          },
          1,
          SECONDS);
      jobs.schedule(() -> times.add(seconds()), 2, SECONDS);
    }

    clock.advance(HOUR);

    assertThat(times).containsExactly(2L, 11L);
  }

  @Test
  void zeroDelayNeedsNoAdvance() throws Exception {
    MillraceScheduler jobs = scheduler();
    assertThat(jobs.submit(() -> 1).get()).isOne();
    clock.advance(Duration.ZERO);
    assertThat(jobs.schedule(() -> 2, 0, SECONDS).get()).isEqualTo(2);
  }

  @Test
  void timerMayJoinAPlainFutureThatRunsOnItsScheduler() {
    MillraceScheduler jobs = scheduler(builder -> builder.threads(3));
    List<String> order = new ArrayList<>();
    jobs.scheduleAtFixedRate(
        () -> {
          order.add("parent");
          CompletableFuture.runAsync(() -> order.add("child"), jobs).join();
          order.add("joined");
        },
        1,
        1,
        SECONDS);
    jobs.scheduleAtFixedRate(() -> order.add("tie"), 1, 1, SECONDS);

    for (int round = 0; round < ROUNDS; round++) {
      order.clear();
      clock.advance(SECOND);
      assertThat(order).containsExactly("parent", "tie", "child", "joined");
    }
  }

  @Test
  void advancesFromTwoThreadsAddUp() {
    AtomicInteger runs = new AtomicInteger();
    scheduler().scheduleAtFixedRate(runs::incrementAndGet, 1, 1, SECONDS);
    Background.Action advance =
        () -> IntStream.range(0, ROUNDS).forEach(i -> clock.advance(SECOND));

    List.of(Background.run(advance), Background.run(advance)).forEach(Background::join);

    assertThat(runs).hasValue(2 * ROUNDS);
  }

  @Test
  void advanceFromItsOwnTaskIsRefused() {
    scheduler().schedule(() -> clock.advance(SECOND), 1, SECONDS);

    clock.advance(SECOND);

    assertThat(failures.get(0).cause()).hasMessageContaining("cannot be advanced by a task");
    assertThat(seconds()).isOne();
  }

  @Test
  void badDurationsLeaveTheClockAlone() {
    Future<?> never = scheduler().schedule(() -> {}, Long.MAX_VALUE, DAYS);
    assertThatIllegalArgumentException().isThrownBy(() -> clock.advance(Duration.ofNanos(-1)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> clock.advance(ChronoUnit.FOREVER.getDuration()))
        .withMessageContaining("292 years");
    assertThatIllegalArgumentException().isThrownBy(() -> clock.patience(SECOND, SECOND));
    assertThat(clock.nanoTime()).isZero();

    clock.advance(Duration.ofDays(290 * 365));
    assertThatIllegalArgumentException().isThrownBy(() -> clock.advance(Duration.ofDays(3 * 365)));
    assertThat(never).isNotDone();
  }

  @Test
  void taskThatNeverEndsIsNamed() {
    clock.patience(Duration.ofMillis(10), Duration.ofMillis(500));
    Runnable endless = () -> takeMillis(HOUR.toMillis());
    scheduler().schedule(endless, 1, SECONDS);

    assertThatIllegalStateException()
        .isThrownBy(() -> clock.advance(HOUR))
        .withMessageContainingAll(
            "stopped at PT1S", "500 ms", "running: " + endless, "OnManualClock.java");
  }

  @Test
  void timerMayWaitForTheTestOrForWorkThatIsDueAfterTheAdvance() {
    clock.patience(Duration.ofMillis(10), SECOND.multipliedBy(2));
    MillraceScheduler jobs = scheduler();
    var api = executor(builder -> builder.lane("api", lane -> lane.maxRate(1))).lane("api");
    CompletableFuture<String> answer = new CompletableFuture<>();
    Future<String> asks = jobs.schedule(answer::join, 1, SECONDS);
    Future<?> batch = jobs.schedule(() -> api.invokeAll(List.of(() -> 1, () -> 2)), 1, SECONDS);

    clock.advance(SECOND);
    assertThat(asks).isNotDone();
    assertThat(batch).isNotDone();
    answer.complete("yes");
    clock.advance(SECOND);

    assertThat(asks).succeedsWithin(Duration.ZERO).isEqualTo("yes");
    assertThat(batch).succeedsWithin(Duration.ZERO);
  }

  @Test
  void taskThatReschedulesItselfForEverIsNamed() {
    clock.patience(Duration.ofMillis(10), Duration.ofMillis(300));
    MillraceScheduler jobs = scheduler();
    Runnable endless =
        new Runnable() {
          @Override
          public void run() {
            jobs.schedule(this, 0, NANOSECONDS);
          }
        };
    jobs.schedule(endless, 1, SECONDS);

    assertThatIllegalStateException()
        .isThrownBy(() -> clock.advance(HOUR))
        .withMessageContaining(endless.toString());
  }

  @Test
  void interruptEndsTheAdvanceAndStaysSet() {
    scheduler().schedule(pools.gate(), 1, SECONDS);
    Background.run(
            () -> {
              assertThatIllegalStateException().isThrownBy(() -> clock.advance(HOUR));
              assertThat(Thread.interrupted()).isTrue();
            })
        .parked()
        .interrupt()
        .join();
  }

  @Test
  void clockKeepsNoPoolReachable() {
    MillraceExecutor pool =
        MillraceExecutor.builder(PoolExtension.uniqueName()).clock(clock).build();
    WeakReference<Object> queue = new WeakReference<>(pool.getQueue());
    clock.advance(SECOND);
    pool = null;

    Await.collected(queue);
    clock.advance(SECOND);
  }

  @Test
  void codeUnderTestReadsTheSameTime() {
    ManualClock own = new ManualClock(Instant.parse("2024-02-28T23:30:00Z"));
    LongSupplier nanos = own;
    Future<LocalDate> day =
        scheduler(builder -> builder.clock(nanos))
            .schedule(() -> LocalDate.now(own.withZone(ZoneOffset.UTC)), 30, MINUTES);

    own.advance(HOUR);

    assertThat(day).succeedsWithin(Duration.ZERO).isEqualTo(LocalDate.of(2024, 2, 29));
    assertThat(nanos.getAsLong()).isEqualTo(HOUR.toNanos());
  }
}
